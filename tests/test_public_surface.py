import subprocess
import sys

import wherefrom


def test_the_public_names():
    names = (
        "AddedGazetteer Alternative Capabilities Comparison Edit Estimate InputError LocateResult Model "
        "ModelError Outcome OutputError PastWrite Plan Scores WherefromError add_gazetteer carry_out "
        "compare compare_files evaluate fetch_gazetteer list_gazetteers list_methods list_writes load "
        "locate parse_settings plan_write remove_gazetteer review score serve split split_file summary "
        "train undo unknown_names write "
    )
    assert dir(wherefrom) == wherefrom.__all__ == names.split()
    for name in wherefrom.__all__:
        assert getattr(wherefrom, name).__name__ == name
        assert getattr(wherefrom, name).__doc__
    assert not hasattr(wherefrom, "fit")


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "wherefrom", "locate", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "--always" in result.stdout and "typer" in imported
    assert not imported & {"polars", "numpy", "numba", "pandas", "rich", "matplotlib"}
