import json

REQUEST = "delete notes.txt"


def test_json_has_one_line_for_each_request(run):
    result = run("suggest", "--json", REQUEST, "asdf qwer zxcv", "x" * 501)
    answered, nonsense, refused = map(json.loads, result.out.splitlines())
    first = answered["suggestions"][0]
    assert answered["text"] == REQUEST
    assert 0.5 < first.pop("confidence") <= 1
    assert first == {
        "code": "rm notes.txt",
        "summary": "Delete `notes.txt`",
        "risks": ["Deletes `notes.txt` for good"],
    }
    assert nonsense == {"text": "asdf qwer zxcv", "suggestions": []}
    assert refused["suggestions"] == []
    assert result.status == 1
    assert result.err.startswith("bash2com: argument 3: The request is too long.")


def test_each_suggestion_has_its_summary_and_risk_and_none_is_run(run, tmp_path):
    (tmp_path / "notes.txt").touch()
    lines = run("suggest", REQUEST).out.splitlines()
    assert lines[:3] == [
        "1. rm notes.txt",
        "  Delete `notes.txt`",
        "  Risk: Deletes `notes.txt` for good",
    ]
    assert (tmp_path / "notes.txt").exists()


def test_nonsense(run):
    result = run("suggest", "asdf qwer zxcv")
    assert (result.status, result.out) == (0, "no suggestion\n")


def test_a_request_without_quotes_is_one_request(run):
    assert run("suggest", "delete", "notes.txt").out == run("suggest", REQUEST).out


def test_a_missing_bundle_is_an_error(run):
    result = run("suggest", "--suggest-model", "nowhere", "???")
    assert result.status == 1
    assert "There is no model bundle at nowhere" in result.err
