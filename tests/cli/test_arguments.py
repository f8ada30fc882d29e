from fsvm.cli.arguments import parse_arguments
from fsvm.cli.commands import ClassWeightFlag, Interval, KernelFlags, SvmType, TableOptions


def parse(line):
    return parse_arguments(line.split())


def test_no_flags_give_the_default_values():
    """The command compares with these defaults to tell whether the user gave any flag."""
    command = parse("train folder/data")
    assert command.training.kernel_flags == KernelFlags()
    assert command.data.table == TableOptions()
    assert command.model_path == "data.model"


def test_libsvms_letters_become_named_values():
    training = parse("train -s 1 -t 1 -d 2 -g 0 -r -1e-1 -w-1 3 data").training
    assert training.svm_type is SvmType.NU_SVC
    assert training.kernel_flags == KernelFlags("polynomial", degree=2, gamma=None, coef0=-0.1)
    assert training.class_weights == (ClassWeightFlag(label="-1", weight="3"),)


def test_the_same_letters_mean_other_things_to_scale():
    command = parse("scale -s ranges -y -1 2 data")
    assert command.save_path == "ranges"
    assert command.target_limits == Interval(-1, 2)


def test_choosing_no_label_differs_from_making_no_choice():
    def label(flags):
        return parse(f"train {flags} data.csv").data.table.label_or("the guess")

    assert label("") == "the guess"
    assert label("--label none") is None
    assert label("--label -2") == -2
    assert label("--label kind") == "kind"
