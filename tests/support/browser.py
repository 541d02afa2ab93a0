"""The machine's own Chromium, driven by Playwright. All tests of one process share it."""

import shutil
from contextlib import contextmanager

import pytest

from support.process import HUNG_SECONDS

PHONE = {"width": 320, "height": 640}


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@contextmanager
def new_tab(browser):
    """Yield a page with cookies of its own, and fail if one of its scripts throws."""
    from playwright.sync_api import expect

    expect.set_options(timeout=HUNG_SECONDS * 1000)
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(HUNG_SECONDS * 1000)
        tab, errors = context.new_page(), []
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
        assert errors == []


def fits_its_window(tab):
    return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def visible_ids(tab, selector):
    return tab.locator(f"{selector}:visible").evaluate_all("all => all.map(one => one.id)")


def add_authenticator(tab):
    """Give a page a passkey device whose owner is always present and verified."""
    devtools = tab.context.new_cdp_session(tab)
    devtools.send("WebAuthn.enable")
    abilities = dict.fromkeys(("hasResidentKey", "hasUserVerification", "isUserVerified"), True)
    options = {"protocol": "ctap2", "transport": "internal", **abilities}
    devtools.send("WebAuthn.addVirtualAuthenticator", {"options": options})
