"""Articles and the wiki."""

from markdown_it import MarkdownIt

from scrubjay.services.graph import wiki
from tests.model_server import ModelServer, says
from tests.services.graph.graph_client import GraphClient


def test_an_article_cites_every_claim_and_goes_stale(graph):
    claim = graph.state("Heron", "uses", "Rust")
    gone = graph.state("Heron", "used", "Perl", valid_to="2020-01-01")
    topic = {"entity_id": claim["subject_id"]}
    assert graph.refusal("get_knowledge_view", **topic)["code"] == "not_found"
    article = graph.compile_wiki_article(**topic)
    assert (
        "## Now\n\n- Heron uses Rust.[^1]\n\n## Earlier\n\n- Heron used Perl (until 2020-01-01).[^2]"
        in article["markdown"]
    )
    assert [one["assertion_id"] for one in article["citations"]] == [claim["id"], gone["id"]]
    assert not graph.get_knowledge_view(**topic)["stale"]
    graph.retract_assertion(id=gone["id"])
    view = graph.get_knowledge_view(**topic)
    assert (view["stale"], "Perl" in view["markdown"]) == (True, False)
    outcomes = {one["title"]: one["outcome"] for one in graph.every("create_wiki_from_graph", limit=2)}
    assert outcomes == {"Heron": "compiled", "Rust": "compiled", "Perl": "no_claims"}
    assert not graph.get_knowledge_view(**topic)["stale"]


def test_a_stale_article_does_not_call_a_replaced_fact_current(graph):
    graph.register_predicate(predicate_id="uses", policy="supersede_by_recency")
    topic = {"entity_id": graph.state("Heron", "uses", "Perl")["subject_id"]}
    graph.compile_wiki_article(**topic)
    graph.state("Heron", "uses", "Rust")
    view = graph.get_knowledge_view(**topic)
    assert (view["stale"], view["markdown"].splitlines()[2]) == (True, "## Earlier")


def test_users_text_stays_text_in_an_article(graph):
    doc_id = graph.ingest("Plain words.", title="<b>bold</b>")
    claim = graph.state("# *Ana*", "likes", "![x](http://127.0.0.1/x) [^9]", doc_id=doc_id, quote="Plain words")
    html = MarkdownIt().render(graph.compile_wiki_article(entity_id=claim["subject_id"])["markdown"])
    assert [tag for tag in ("<img", "<a ", "<em>", "<b>") if tag in html] == []
    assert "<h1># *Ana*</h1>" in html


def test_the_model_sees_one_document_at_a_time_and_what_it_invents_is_dropped(local):
    def write(request):
        [claim] = request.data["claims"]
        text = "Heron is written in Rust." if "Rust" in claim["claim"] else "Heron is famous."
        return says({"sentences": [{"text": text, "claims": [1]}, {"text": "It won a prize.", "claims": []}]})

    with ModelServer() as server:
        server.otherwise = write
        graph = GraphClient(local.another(ports={"language_model": server.language_model()}).agent())
        claim = graph.state("Heron", "uses", "Rust")
        graph.state("Heron", "runs_on", "Linux")
        article = graph.compile_wiki_article(entity_id=claim["subject_id"])
    told = {line.partition("[")[0] for line in article["markdown"].splitlines() if line.startswith("- ")}
    assert told == {"- Heron is written in Rust.", "- Heron runs on Linux."}
    assert (article["written_by"], article["degraded_stages"]) == ("model", ["wiki"])


def test_the_wiki_reaches_each_entity_once(graph):
    claims = [graph.state(f"Team {n % 4}", "uses", f"Tool {n % 3}") for n in range(7)]
    graph.update_entity(id=claims[2]["subject_id"], description="Runs the platform.")
    graph.merge_entities(source_id=claims[0]["subject_id"], target_id=claims[3]["subject_id"])
    titles = [item["title"] for item in graph.every("create_wiki_from_graph", limit=2)]
    assert sorted(titles) == ["Team 1", "Team 2", "Team 3", "Tool 0", "Tool 1", "Tool 2"]


def test_a_page_of_articles_is_saved_in_as_few_transactions_as_hold_it(local, graph):
    def transactions_of_a_page():
        before = sum(local.services.reader.state("default").positions)
        assert {item["outcome"] for item in graph.create_wiki_from_graph(limit=25)["items"]} <= {
            "compiled",
            "no_claims",
        }
        return sum(local.services.reader.state("default").positions) - before

    claims = [graph.state(f"Team {n // 2}", "opens_at", f"{n} o'clock") for n in range(20)]
    assert transactions_of_a_page() == 2
    articles = [graph.get_knowledge_view(entity_id=claim["subject_id"]) for claim in claims]
    assert {(len(article["citations"]), article["stale"]) for article in articles} == {(2, False)}
    for claim in claims:
        graph.retract_assertion(id=claim["id"])
    assert transactions_of_a_page() == 2
    assert {item["outcome"] for item in graph.every("create_wiki_from_graph")} == {"no_claims"}


def test_no_paragraph_is_saved_from_a_document_that_is_deleted_meanwhile(local, graph, monkeypatch):
    def after_a_deletion(*arguments):
        graph.agent.delete_document(document_id=claims[1]["doc_id"])
        save(*arguments)

    claims, save = [graph.state(team, "opens_at", "nine") for team in ("Heron", "Crane")], wiki.save_each_citing
    with monkeypatch.context() as patched:
        patched.setattr(wiki, "save_each_citing", after_a_deletion)
        assert graph.refusal("create_wiki_from_graph")["code"] == "conflict"
    assert [(item["title"], item["outcome"]) for item in graph.every("create_wiki_from_graph")] == [
        ("Heron", "compiled")
    ]
    local.run_jobs()
    assert local.traces_of(b"Crane") == []
