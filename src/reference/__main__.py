from reference.files import ROOT, generated, stale

texts = generated()
for name in stale(texts):
    if name in texts:
        (ROOT / name).parent.mkdir(exist_ok=True)
        (ROOT / name).write_text(texts[name], encoding="utf-8")
    else:
        (ROOT / name).unlink()
    print(name)
