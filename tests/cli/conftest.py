import pytest

from fsvm.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, checks its status, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def command(line, *more_words, status=0):
        found = main([*line.split(), *map(str, more_words)])
        said = capsys.readouterr()
        assert found == status, said.err
        return said

    return command
