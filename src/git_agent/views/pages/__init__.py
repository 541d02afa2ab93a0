"""The templates and the stylesheet that `report` and `serve` share."""
