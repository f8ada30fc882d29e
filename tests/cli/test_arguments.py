import pytest

from fsvm.cli.arguments import parse_arguments
from fsvm.cli.commands import DataFile, TrainingOptions


def parse(line):
    return parse_arguments(line.split())


def test_no_flags_give_the_default_values():
    """The command compares with these defaults to tell whether the user gave any flag."""
    command = parse("train folder/data")
    assert command.training == TrainingOptions()
    assert command.data == DataFile("folder/data")


def test_libsvms_letters_become_named_values():
    assert parse("train -s 1 -t 1 -d 2 -g 0 -r -1e-1 data").training == TrainingOptions(
        svm_number=1, kernel_number=1, degree=2, coef0=-0.1
    )


def test_the_same_letters_mean_other_things_to_scale():
    command = parse("scale -s ranges -y -1 2 data")
    assert (command.save_path, command.target_limits) == ("ranges", (-1, 2))


@pytest.mark.parametrize("flags", ["-resume", "-resume old", "-resume -v 5"])
def test_the_last_word_of_grid_is_the_data(flags):
    assert parse(f"grid {flags} rows").data.path == "rows"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("predict --id a --id=b d.csv model out", "--id takes one column"),
        ("train --label a --label b d.csv", "--label takes one column"),
        ("grid -log2g 0,2,0.001 data", "at most 1000 steps"),
        ("grid -log2g 0,2 data", "three numbers"),
        ("grid -log2c 1,5000,100 data", "exponents of 2"),
    ],
)
def test_a_faulty_flag_is_explained(line, cause):
    with pytest.raises(ValueError, match=cause):
        parse(line)
