import hashlib
import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from modeshift import InputError, load
from modeshift.core import modelfile
from modeshift.core.composite import Committee
from tests.library.known import first_order, minimal, white


def rewritten(model, change, sign=True):
    """The model's file with its manifest edited."""
    source, target = zipfile.ZipFile(io.BytesIO(model.to_bytes())), io.BytesIO()
    manifest = json.loads(source.read("manifest.json"))
    change(manifest)
    if sign:
        content = json.dumps({key: manifest[key] for key in ("root", "reference")})
        manifest["sha256"] = hashlib.sha256(content.encode()).hexdigest()
    with zipfile.ZipFile(target, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, json.dumps(manifest) if name == "manifest.json" else source.read(name))
    return target.getvalue()


def fields(manifest):
    return manifest["root"]["model"]["fields"]["map"]


def test_nested_models_survive_their_file_byte_for_byte(tmp_path):
    model = Committee(profile=minimal().profile, members=[first_order(0.3), minimal()])
    model.save(tmp_path / "a.msm")
    loaded = load(tmp_path / "a.msm")
    assert_array_equal(loaded.predict({"u": white(30)}).y, model.predict({"u": white(30)}).y)
    assert loaded.checksum == hashlib.sha256((tmp_path / "a.msm").read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format=99), "format 99"),
        (lambda m: m["root"]["model"].update(kind="os.system"), "kind 'os.system', which is not installed"),
        (lambda m: m["root"]["model"].update(kind="arx/newer"), "kind 'arx/newer'"),
        (lambda m: fields(m).update(columns=[1, 7]), "damaged.*out of range"),
        (lambda m: fields(m).update(columns=[1, 10**30]), "damaged"),
        (lambda m: fields(m).update(constants=[1, 2]), "damaged.*constants has shape"),
        (lambda m: fields(m).update(constants=[1]), "does not reproduce"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        load(rewritten(first_order(), change))


def test_an_edited_manifest_fails_its_checksum():
    with pytest.raises(InputError, match="checksum"):
        load(rewritten(first_order(), lambda m: fields(m).update(constants=[1e-12]), sign=False))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, 10**6), st.integers(1, 255), st.booleans())
def test_damage_is_refused_or_harmless(position, flip, truncate):
    whole = first_order().to_bytes()
    damaged = bytearray(whole)
    damaged[position % len(whole)] ^= flip
    try:
        loaded = load(bytes(damaged[: position % len(whole)] if truncate else damaged))
    except InputError as error:
        assert "model" in str(error)
    else:
        assert loaded.to_bytes() == whole


def test_size_and_nesting_are_limited(monkeypatch):
    model = first_order()
    for _ in range(modelfile.MAX_NESTING):
        model = Committee(profile=model.profile, members=[model])
    with pytest.raises(InputError, match="nested 12 deep"):
        load(model.to_bytes())
    monkeypatch.setattr(modelfile, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="may unzip to"):
        load(first_order().to_bytes())


def test_saving_through_a_link_keeps_the_link(tmp_path):
    (tmp_path / "link.msm").symlink_to(tmp_path / "model.msm")
    first_order().save(tmp_path / "link.msm")
    assert (tmp_path / "model.msm").read_bytes() == first_order().to_bytes()
