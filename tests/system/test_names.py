from vindex.system import names


def test_composition_never_matters_and_case_only_when_folded():
    name, other = "Caf\u00e9/Stra\u00dfe", "Cafe\u0301/Stra\u00dfe"
    assert names.composed(name) == names.composed(other) != names.composed(other.upper())
    assert names.folded(name) == names.folded(other.upper())
    assert names.folded("caf\udce9") == "caf\udce9"


def test_a_key_ignores_case_only_where_the_disk_does(tmp_path):
    file, shouted = tmp_path / "take.mp4", tmp_path / "TAKE.MP4"
    file.touch()
    assert (names.key(str(file)) in names.keys(str(shouted))) == shouted.exists()
    if not shouted.exists():
        shouted.hardlink_to(file)  # Now this disk answers as one that ignores case would.
    assert names.key(str(file)) in names.keys(str(shouted))
