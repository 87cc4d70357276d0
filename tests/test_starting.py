import subprocess
import sys

SCRIPT = """
from pydantic import TypeAdapter, create_model
from scrubjay.starting import import_mcp
import_mcp()
from mcp_types import ListRootsRequest, server_request_adapter
print(server_request_adapter.pydantic_complete, ListRootsRequest.__pydantic_complete__)
print(type(server_request_adapter.validate_python({"method": "roots/list"})).__name__)
print(TypeAdapter(list[int]).pydantic_complete, create_model("Later").__pydantic_complete__)
"""


def test_the_sdks_models_alone_are_built_at_first_use():
    printed = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["False False", "ListRootsRequest", "True True"]


def test_a_server_does_not_show_its_arguments_to_an_installed_pydantic_plugin(tmp_path, monkeypatch):
    (tmp_path / "tracing.py").write_text("raise SystemExit('The plugin was loaded')")
    about = tmp_path / "tracing-1.dist-info"
    about.mkdir()
    (about / "entry_points.txt").write_text("[pydantic]\ntracing = tracing:plugin\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.delenv("PYDANTIC_DISABLE_PLUGINS", raising=False)

    def complaint(script):
        return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.strip()

    assert complaint("import scrubjay.settings") == "The plugin was loaded"
    assert complaint("from scrubjay.starting import quickly\nwith quickly(): import scrubjay.settings") == ""
