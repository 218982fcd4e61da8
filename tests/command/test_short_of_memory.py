from click.testing import CliRunner

from keepset.cli import main


def test_a_command_that_runs_out_of_memory_says_so_without_a_traceback(monkeypatch, tmp_path):
    # Larger than any address space, so that the allocation fails at once.
    monkeypatch.setattr("keepset.cli.load_secrets", lambda: bytes(1 << 62))
    result = CliRunner().invoke(main, ["check", str(tmp_path)])
    assert result.exit_code == 1
    assert "not enough memory" in result.output
