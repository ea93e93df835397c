from support import REPOSITORY, digits_example, litert, tools


def test_model_reads_the_held_out_digit_in_litert():
    (probabilities,) = litert.expected_outputs(digits_example.MODEL, [digits_example.PIXELS])
    assert probabilities.argmax() == digits_example.LABEL


def test_quickstart_prints_the_digit_and_what_fell_back(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    output = tools.command(REPOSITORY / "scripts/quickstart.sh")
    healthy, failing = output.split("digits --fail\n")
    for part in healthy, failing:
        assert f"The digit is {digits_example.LABEL}," in part
    assert "fell back" not in healthy
    assert failing.count("fell back") == 2, "one for each convolution"
