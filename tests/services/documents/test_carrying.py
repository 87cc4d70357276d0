"""What a shared document knows of its sources, after a restore or an import."""

import pytest

from scrubjay.cli.main import main
from tests.services.documents.helpers import BREAD, OTTERS, TAXES, add, cited
from tests.services.documents.test_parting import served
from tests.services.documents.test_refreshing import CP850, Site, site  # noqa: F401 - a fixture
from tests.world import World


@pytest.fixture(params=["backup", "export"])
def carry(request, tmp_path_factory):
    """Gives a world on another data folder, which has what this one had."""

    def carry(source):
        folder, file = tmp_path_factory.mktemp("target") / "data", str(tmp_path_factory.mktemp("file") / "backup.zip")
        if request.param == "backup":
            assert main(["backup", file, "--data-dir", str(source.folder)]) == 0
            assert main(["restore", file, "--data-dir", str(folder)]) == 0
        ports = {"parser": source.ports.parser}
        target = World(folder, source.embedder, None, source._cleanup, ports, **source._settings)
        if request.param == "export":
            agent = source.agent()
            part = agent.tenant_export(cursor=agent.tenant_export()["next_cursor"], max_bytes=1_000_000)
            target.agent().tenant_import(content=part["content"])
        target.run_jobs()
        return target

    return carry


def test_each_source_keeps_its_name_and_type(site, carry):  # noqa: F811
    shared = site.upload("alpha", "£5 for tea ½", "cp850", mime_type=CP850)
    site.upload("beta", "£5 for tea ½", "cp850", mime_type="text/plain; charset=cp437")
    own = site.upload("gamma", "£9 for jam", "cp850", mime_type=CP850)
    there = Site(carry(site.world), site.root, site.pages)
    for page, text, encoding, doc_id in (
        ("alpha", "Ø6 for tea", "cp850", shared),
        ("beta", "¥7 for tea", "cp437", shared),
        ("gamma", "Ø8 for jam", "cp850", own),
    ):
        there.put(page, text, encoding)
        there.check(doc_id)
    assert there.texts() == [("alpha", "Ø6 for tea"), ("beta", "¥7 for tea"), ("gamma", "Ø8 for jam")]


def test_a_name_that_was_still_to_be_indexed_is_found(local, agent, carry):
    shared = add(agent, OTTERS, filename="draft.md")
    add(agent, OTTERS, filename="survey.md", wait=False)
    assert cited(agent, "survey") == []
    there = carry(local).agent()
    assert cited(there, "survey") == cited(there, "draft") == [shared]


def test_an_upload_parts_a_source_there(local, agent, carry):
    for source in ("alpha", "beta"):
        add(agent, OTTERS, source_uri=source)
    add(there := carry(local).agent(), TAXES, source_uri="alpha")
    assert served(there) == [("alpha", TAXES), ("beta", OTTERS)]


def test_a_source_that_was_about_to_leave_does_so_there(local, agent, carry):
    add(agent, TAXES, source_uri="gamma")
    for source in ("alpha", "beta"):
        add(agent, OTTERS, source_uri=source)
    add(agent, TAXES, source_uri="alpha", wait=False)
    assert served(agent) == [("alpha", OTTERS), ("gamma", TAXES)]
    add(there := carry(local).agent(), BREAD, source_uri="gamma")
    assert served(there) == [("alpha", TAXES), ("beta", OTTERS), ("gamma", BREAD)]


def test_an_upload_that_was_unread_loses_no_text(local, agent, carry, request):
    for source in ("alpha", "beta"):
        add(agent, OTTERS, source_uri=source)
    add(agent, TAXES, source_uri="alpha", wait=False)
    # An export holds no file that has still to be read.
    is_read = request.node.callspec.params["carry"] == "backup"
    assert served(carry(local).agent()) == ([("alpha", TAXES), ("beta", OTTERS)] if is_read else [("alpha", OTTERS)])
