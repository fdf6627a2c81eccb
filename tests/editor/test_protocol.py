"""The language server, as an editor sees it."""

import asyncio
import sys
from pathlib import Path

import pytest
import pytest_asyncio
import pytest_lsp
from lsprotocol import types
from support import (
    PROJECT,
    USER_ENV,
    application,
    commit,
    controller,
    findings,
    folder_source,
    needs,
    node_class,
    pool,
    requirement,
    run,
    workload,
    write,
)

from karplint.kube.yaml.writer import stream

pytestmark = pytest.mark.asyncio

# Only so that a server which never answers fails its test.
PATIENCE = 120
SMALL = {"requirements": [requirement("node.kubernetes.io/instance-type", "In", "m6i.large")]}
ON_GENERAL = {"nodeSelector": {"karpenter.sh/nodepool": "general"}}


def text_of(*objects):
    return stream(list(objects)).removeprefix("---\n")


def uri(name):
    return Path(name).absolute().as_uri()


class Editor:
    def __init__(self, client):
        self.client, self.texts, self.version, self.published = client, {}, 0, []

    def type(self, name, text):
        self.version += 1
        if name in self.texts:
            document = types.VersionedTextDocumentIdentifier(self.version, uri(name))
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            document = types.TextDocumentItem(uri(name), "yaml", self.version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(document))
        self.texts[name] = text

    async def edit(self, name, text=None):
        """Returns once all diagnostics for the text have come."""
        self.type(name, Path(name).read_text() if text is None else text)
        await self.until(lambda: (uri(name), self.version) in self.published)
        await self.actions(name, 0)

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                await asyncio.sleep(0.002)

    def diagnostics(self, name):
        return list(self.client.diagnostics.get(uri(name), []))

    def codes(self, name):
        return [one.code for one in self.diagnostics(name) if one.severity != types.DiagnosticSeverity.Information]

    def after(self, name, marker):
        before = self.texts[name][: self.texts[name].index(marker) + len(marker)].split("\n")
        position = types.Position(len(before) - 1, len(before[-1].encode("utf-16-le")) // 2)
        return types.TextDocumentIdentifier(uri(name)), position

    async def hover(self, name, marker):
        answer = await self.client.text_document_hover_async(types.HoverParams(*self.after(name, marker)))
        return answer and answer.contents.value

    async def completions(self, name, marker):
        return await self.client.text_document_completion_async(types.CompletionParams(*self.after(name, marker)))

    async def actions(self, name, line):
        where = types.Range(types.Position(line, 0), types.Position(line, 0))
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri(name)), where, types.CodeActionContext([]))
        return await self.client.text_document_code_action_async(params)

    async def apply(self, name, title):
        [action] = [one for one in await self.offered(name) if title in one.title]
        [change] = action.edit.changes[uri(name)]
        await self.edit(name, self.replaced(name, change.range, change.new_text))
        return action

    async def offered(self, name):
        return await self.actions(name, self.diagnostics(name)[0].range.start.line)

    def replaced(self, name, region, text):
        lines = [line.encode("utf-16-le") for line in self.texts[name].splitlines(keepends=True)]
        start, end = (len(b"".join(lines[: at.line])) + 2 * at.character for at in (region.start, region.end))
        return b"".join(lines)[:start].decode("utf-16-le") + text + b"".join(lines)[end:].decode("utf-16-le")


@pytest_asyncio.fixture
async def editor(repo):
    client = pytest_lsp.LanguageClient()
    editor = Editor(client)

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def keep(params):
        client.diagnostics[params.uri] = params.diagnostics
        editor.published.append((params.uri, params.version))

    await client.start_io(sys.executable, "-m", "karplint", "lsp", env=USER_ENV | {"KARPLINT_DEBUG": "1"})
    await client.initialize_session(types.InitializeParams(types.ClientCapabilities(), root_uri=repo.as_uri()))
    yield editor
    await client.shutdown_session()
    await client.stop()


async def test_diagnostics_follow_unsaved_text_and_clear(editor):
    write({"nodes.yaml": [pool(), node_class()]})
    await editor.edit("nodes.yaml")
    assert editor.codes("nodes.yaml") == []
    await editor.edit("nodes.yaml", text_of(pool(weight=0), node_class()))
    [found] = editor.diagnostics("nodes.yaml")
    assert (found.code, found.source, found.severity) == ("schema/invalid", "karplint", types.DiagnosticSeverity.Error)
    assert "  weight: HERE\n" in editor.replaced("nodes.yaml", found.range, "HERE")
    await editor.edit("nodes.yaml", text_of(pool(weight=1), node_class()))
    assert editor.diagnostics("nodes.yaml") == []


async def test_an_edit_shows_in_the_files_that_it_affects(editor):
    api = workload(requests={"memory": "40Gi"}, **ON_GENERAL)
    write({"nodes.yaml": pool(), "class.yaml": node_class(), "api.yaml": api, "karpenter.yaml": controller("1.14.1")})
    await editor.edit("nodes.yaml", text_of(pool(claim=SMALL)))
    [found] = editor.diagnostics("api.yaml")
    assert found.code == "workload/unschedulable"
    assert [place.location.uri for place in found.related_information] == [uri("nodes.yaml")]

    editor.client.text_document_did_close(
        types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri("nodes.yaml")))
    )
    await editor.until(lambda: not editor.diagnostics("api.yaml"))
    await editor.edit("class.yaml")
    await editor.edit("class.yaml", text_of(node_class("defualt")))
    assert "nodepool/missing-nodeclass" in editor.codes("nodes.yaml")


CHART = {
    "chart/Chart.yaml": {"apiVersion": "v2", "name": "nodes", "version": "1.0.0"},
    "chart/values.yaml": "weight: 1\n",
    "chart/templates/nodes.yaml": text_of(pool(weight=7), node_class()).replace(": 7", ": {{ .Values.weight }}"),
    "app.yaml": application("nodes", folder_source("chart")),
}
OVERLAY = {
    "base/kustomization.yaml": {"resources": ["nodes.yaml"]},
    "base/nodes.yaml": [pool(), node_class()],
    "prod/kustomization.yaml": {"resources": ["../base"], "patches": [{"path": "heavy.yaml"}]},
    "prod/heavy.yaml": pool() | {"spec": {"weight": 1}},
}
TERRAFORM = {
    "main.tf": 'resource "kubectl_manifest" "pool" {\n  yaml_body = <<EOT\n' + text_of(pool(weight=1)) + "EOT\n}\n",
}


@pytest.mark.parametrize(
    ("files", "name"),
    [
        pytest.param(CHART, "chart/values.yaml", marks=needs("helm"), id="values"),
        pytest.param(OVERLAY, "prod/heavy.yaml", marks=needs("kustomize"), id="patch"),
        pytest.param(TERRAFORM, "main.tf", id="terraform"),
    ],
)
async def test_other_kinds_of_file(editor, files, name):
    write(files)
    saved = Path(name).read_text()
    await editor.edit(name, saved.replace("weight: 1", "weight: 101"))
    assert editor.codes(name) == ["schema/invalid"]
    await editor.apply(name, "Suppress")
    assert editor.codes(name) == []
    await editor.edit(name, saved)
    assert editor.codes(name) == []
    if files is not CHART:
        assert "NodePool general: " in await editor.hover(name, "weight")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_a_fix_after_text_that_is_not_ascii(editor, newline):
    spec = "{note: '😀é', disruption: {consolidateAfter: 1m, consolidationPolicy: WhenUnderutilized}, template: %s}"
    template = "{spec: {requirements: [], nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: a}}}"
    head = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: a}\nspec: "
    text = (head + spec % template + "\n").replace("\n", newline)
    await editor.edit("new.yaml", text)
    [found] = [one for one in editor.diagnostics("new.yaml") if "WhenUnderutilized" in one.message]
    assert editor.replaced("new.yaml", found.range, "X") == text.replace("WhenUnderutilized", "X")
    action = await editor.apply("new.yaml", f"Fix {found.code} (safe)")
    assert action.is_preferred
    assert editor.texts["new.yaml"] == text.replace("WhenUnderutilized", "WhenEmptyOrUnderutilized")
    assert not Path("new.yaml").exists()


async def test_an_unsafe_fix_says_so_and_does_what_the_command_does(editor):
    write({"nodes.yaml": (PROJECT / "examples/review/after/nodes.yaml").read_text()})
    await editor.edit("nodes.yaml")
    # A comment inside the user data would be part of it, so no suppression is offered.
    assert len(await editor.offered("nodes.yaml")) == 1
    action = await editor.apply("nodes.yaml", "Fix kubelet/overridden (unsafe: ")
    run("check", "--fix", "--unsafe-fixes")
    assert (editor.texts["nodes.yaml"], action.is_preferred) == (Path("nodes.yaml").read_text(), False)


async def test_hover(editor):
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "front"}}
    big = workload("big", requests={"memory": "40Gi"}, **ON_GENERAL)
    write({"nodes.yaml": [pool(claim=SMALL), node_class()], "apps.yaml": [workload(), service, big]})
    commit()
    await editor.edit("nodes.yaml")
    shown = await editor.hover("nodes.yaml", "nodeClassRef")
    assert "NodePool general: 1 instance type; 2 CPUs, 8Gi; cheapest m6i.large at $0.0960" in shown
    assert "since HEAD: unchanged" in shown
    assert await editor.hover("nodes.yaml", "subnetSelectorTerms") is None

    await editor.edit("nodes.yaml", text_of(pool(claim=SMALL, labels={"team": "a"}), node_class()))
    shown = await editor.hover("nodes.yaml", "nodeClassRef")
    assert "since HEAD: replaces all nodes" in shown and "team" in shown

    await editor.edit("apps.yaml")
    assert "Deployment api: pool general, 1 type; cheapest m6i.large" in await editor.hover("apps.yaml", "name: api")
    assert "Deployment big: no pool" in await editor.hover("apps.yaml", "40Gi")
    assert await editor.hover("apps.yaml", "front") is None


async def test_completion_in_text_that_does_not_parse(editor):
    head = "kind: NodePool\nspec:\n  template:\n    spec:\n      requirements:\n"
    await editor.edit("new.yaml", head + "        - key: karpenter.k8s.aws/instance-cpu\n          values: [1")
    offered = await editor.completions("new.yaml", "[1")
    assert [one.label for one in offered[:3]] == ["1", "2", "4"]
    assert editor.replaced("new.yaml", offered[2].text_edit.range, offered[2].text_edit.new_text).endswith('["4"')


async def test_changes_on_disk_are_noticed_without_a_word_from_the_editor(editor):
    write({"nodes.yaml": pool(), "classes/a.yaml": node_class("defualt"), "karpenter.yaml": controller("1.14.1")})
    await editor.edit("nodes.yaml")
    [code] = editor.codes("nodes.yaml")

    write({".karplint.yaml": "version: 1\nfail-on: sometimes\n"})
    await editor.until(lambda: editor.diagnostics(".karplint.yaml"))
    assert editor.diagnostics(".karplint.yaml")[0].range.start.line == 1
    assert editor.diagnostics("nodes.yaml")[0].message.startswith("not checked: .karplint.yaml:2")

    write({".karplint.yaml": "version: 1\n"})
    await editor.until(lambda: editor.codes("nodes.yaml") == [code] and not editor.diagnostics(".karplint.yaml"))
    write({"classes/b.yaml": node_class()})
    await editor.until(lambda: not editor.codes("nodes.yaml"))


async def test_every_half_typed_state_gets_answers(editor):
    whole = text_of(pool(claim=SMALL, weight=0), node_class(), workload())
    for end in range(0, len(whole), 11):
        await editor.edit("new.yaml", whole[:end] + "\ud83d" * (end == 55))
        assert all(one.code for one in editor.diagnostics("new.yaml"))
        await editor.hover("new.yaml", whole[:end])
        await editor.completions("new.yaml", whole[:end])
    await editor.edit("new.yaml", whole)
    write({"new.yaml": whole})
    assert editor.codes("new.yaml") == [found["rule"] for found in findings()] == ["schema/invalid"]


async def test_a_newer_edit_drops_an_older_run(editor):
    for weight in range(101, 150):
        editor.type("new.yaml", text_of(pool(weight=weight), node_class()))
    await editor.edit("new.yaml", text_of(pool(), node_class()))
    assert editor.diagnostics("new.yaml") == []
    assert len(editor.published) < 25


async def test_a_text_that_is_no_file_is_left_alone(editor):
    document = types.TextDocumentItem("untitled:1", "yaml", 1, text_of(pool(weight=0)))
    editor.client.text_document_did_open(types.DidOpenTextDocumentParams(document))
    await editor.edit("new.yaml", text_of(pool(weight=0)))
    assert [published for published, _ in editor.published] == [uri("new.yaml")]
