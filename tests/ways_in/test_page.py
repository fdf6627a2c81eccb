"""The HTML pages, in Chromium."""

import re
import shutil
from pathlib import Path

import pytest
from change.states import app
from live_exports import blocking_budget, export, m6i_pool, node, pod
from playwright.sync_api import expect, sync_playwright
from support import DATA, PROJECT, commit, needs, needs_data, node_class, pool, run, workload, write

from karplint.cli.page import fleets
from karplint.planning.bill.result import Bill, Hindrance, NodeReport, Tenant, Total

pytestmark = needs("chromium")
BILL = "examples/bill/cluster --live examples/bill/live.yaml"
REVIEW = "examples/review/after --base examples/review/before"
HOSTILE = "</script><img src=x onerror=alert(1)>\"'{{7*7}}"
# The text of each element whose contrast with its background is below that of WCAG's level AA.
FAINT_TEXTS = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => channels(colour).slice(0, 3).map((one) => ((one / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, one, at) => sum + one * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = (one) => channels(getComputedStyle(one).backgroundColor)[3] === 0
    ? behind(one.parentElement) : getComputedStyle(one).backgroundColor;
  return [...document.querySelectorAll("body *")]
    .filter((one) => one.checkVisibility() && [...one.childNodes].some((child) => child.nodeValue?.trim()))
    .filter((one) => Math.abs(Math.log(light(getComputedStyle(one).color) / light(behind(one)))) < Math.log(4.5))
    .map((one) => one.textContent);
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page offline, and fails the test if the page asks for anything or reports an error."""
    context, complaints = browser.new_context(offline=True), []
    page = context.new_page()
    page.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, complaints.append)

    def opened(html):
        (tmp_path / "page.html").write_text(html)
        page.goto((tmp_path / "page.html").as_uri())
        return page

    opened.complaints = complaints
    yield opened
    context.close()
    assert complaints == []


@pytest.fixture
def examples(monkeypatch):
    monkeypatch.chdir(PROJECT)


def html(command):
    return run(*command.split(), "--format=html").stdout


def assert_is_legible(page):
    for width, scheme in ((1280, "light"), (360, "dark")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(FAINT_TEXTS) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    page.emulate_media(media="screen")


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        (f"check {REVIEW}", "Leaves Deployment search with no node."),
        ("plan examples/objects/after --base examples/objects/before", "Deletes a 2Ti volume."),
        ("plan examples/change/after --base examples/change/before", "Replaces every node of the pool general."),
        ("plan examples/gitops --base examples/gitops", "Changes no object"),
        ("check examples/gitops", "leaks its webhook configurations"),
        ("check examples/sync", "to fix"),
        ("check examples/upgrade", "Karpenter"),
        ("fit examples/review/after --at max", "No pool has a node for Deployment search."),
        ("fit examples/questions/gitops --live examples/questions/exports/pod.yaml", "1 pod is Pending."),
        (f"nodes {BILL}", "Karpenter runs 16 nodes for $11,719 a month."),
    ],
)
def test_the_examples(show, examples, command, verdict):
    page = show(html(command))
    expect(page.locator("h1")).to_contain_text(verdict)
    assert_is_legible(page)


@needs_data
@needs("helm", "kustomize")
def test_the_platform(show, repo):
    shutil.copytree(DATA / "platform", repo, dirs_exist_ok=True, copy_function=shutil.copyfile)
    commit()
    for name, old, new in (
        ("charts/nodepools/values.yaml", "cost-centre: platform", "cost-centre: infra"),
        ("apps/base/postgres.yaml", "replicas: 3", "replicas: 2"),
    ):
        Path(name).write_text(Path(name).read_text().replace(old, new))
    page = show(html("check --base HEAD"))
    expect(page.locator("h1")).to_contain_text("Replaces every node of the pools general and stateful")
    expect(page.locator(".pool").first).to_contain_text("charts/nodepools/values.yaml:6")
    expect(page.locator(".tree > details > details ins", has_text="+ 2")).to_have_count(1)
    expect(page.locator(".week", has_text="budgets block replacement")).to_have_count(1)
    expect(page.locator("#cost")).to_contain_text("StatefulSet postgres in apps, 3 -> 2 replicas")
    assert_is_legible(page)

    page = show(html("fit"))
    page.locator(".fleet").last.locator(".node").first.click()
    expect(page.locator(".chosen").last).to_contain_text("Deployment search in apps")
    expect(page.locator(".chosen").first).to_contain_text("Choose a node")
    assert_is_legible(page)


def test_the_timeline_leaves_the_blocked_hours_empty(show, examples):
    days = show(html(f"plan {REVIEW}")).locator(".calendar svg")
    spans = days.evaluate_all(
        "days => days.map(day => [...day.children].map(one => [one.x, one.width]"
        ".map(length => Math.round(length.baseVal.valueInSpecifiedUnits * 0.24))))"
    )
    assert spans == [[[0, 9], [17, 7]]] * 5 + [[[0, 24]]] * 2


def test_findings_are_filtered(show, repo):
    write({"envs/a/a.yaml": [pool(weight=0), node_class()], "envs/b/a.yaml": [pool(node_class="gone"), node_class()]})
    page = show(html("check"))
    shown = page.locator(".finding:visible")
    expect(shown.first.locator("mark")).to_have_text("0")
    expect(shown.first.locator(".fix")).to_contain_text("Fix:")
    page.get_by_label("Filter by text").fill("GONE general")
    expect(shown.locator(".rule")).to_have_text(["nodepool/missing-nodeclass"])
    page.get_by_label("Filter by text").fill("")
    page.get_by_label("Filter by cluster").select_option(label="envs/a")
    expect(shown.locator(".rule")).to_have_text(["schema/invalid"])
    page.get_by_label("2 errors").uncheck()
    expect(page.locator("output")).to_have_text("0 of 2 shown")


def test_a_node_is_sized_by_its_price_and_chosen_by_keyboard(show, examples):
    page = show(html(f"nodes {BILL}"))
    sides = [int(page.locator(f".node[title*='{price}'] svg").get_attribute("width")) for price in ("4,141", "1,121")]
    assert (sides[0] / sides[1]) ** 2 == pytest.approx(4141 / 1121, rel=0.03)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".chosen")).to_contain_text("NodePool general consolidates only when empty")
    expect(page.locator(".suggestions article")).to_be_visible()
    page.keyboard.press("End")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".chosen")).to_contain_text("ml/notebook has do-not-disrupt")
    expect(page.locator(".suggestions article")).to_be_hidden()
    page.keyboard.press("Escape")
    expect(page.locator(".chosen")).to_contain_text("Choose a node")
    page.get_by_role("button", name="PodDisruptionBudget data/postgres").press("Enter")
    expect(page.locator(".node:not(.faded)")).to_have_count(2)


@pytest.mark.parametrize("title", ["Cost by pool", "Cost by namespace"])
def test_a_breakdown_adds_up_to_the_bill(show, examples, title):
    amounts = show(html(f"nodes {BILL}")).locator(".breakdowns .card", has_text=title).locator("b").all_inner_texts()
    assert sum(float(re.sub("[$,]", "", one)) for one in amounts) == pytest.approx(11_719, abs=4)


def test_paper_gets_what_is_folded(show, examples):
    page = show(html(f"check {REVIEW}"))
    folded = page.locator("details:not([open])")
    page.evaluate("addEventListener('beforeprint', () => window.left = document.querySelector('details:not([open])'))")
    page.pdf()
    assert (page.evaluate("window.left === null"), folded.count()) == (True, 2)


def test_users_text_stays_text(show, repo):
    write(
        {"app.yaml": app("k", HOSTILE), "k/a.yaml": [pool(), node_class(), workload(HOSTILE, requests={"cpu": 1})]},
        "before",
    )
    objects = [pool(HOSTILE), pool(), node_class(tags={HOSTILE: HOSTILE}), workload(HOSTILE, requests={"cpu": 2})]
    write({"app.yaml": app("k", HOSTILE), "k/a.yaml": objects}, "after")
    running = [m6i_pool(), node(HOSTILE), pod(HOSTILE, HOSTILE, namespace=HOSTILE), blocking_budget(HOSTILE)]
    write({"live.yaml": export(*running)})
    for command in ("check after --base before", "fit after", "nodes --live live.yaml"):
        page = show(html(command))
        if not command.startswith("check"):
            page.locator(".node").first.click()
            expect(page.locator(".chosen")).to_contain_text(HOSTILE)
        expect(page.locator("main")).to_contain_text(HOSTILE)
        expect(page.locator("img")).to_have_count(0)


def test_the_policy_stops_what_would_get_past_the_escaping(show, examples):
    page = show(html(f"plan {REVIEW}").replace("<main>", "<main><script>document.title = 'ran'</script>"))
    assert (page.title() != "ran", "Content Security Policy" in show.complaints.pop().text) == (True, True)


def test_three_thousand_nodes_with_names_of_their_own_make_a_small_page(show):
    def report(at):
        name = f"ip-10-{at // 250}-{at % 250}-1.eu-west-1.compute.internal"
        found = NodeReport(
            name, f"pool-{at % 7}", "m6i.2xlarge", "spot", "eu-west-1a", 100 + at % 900, 0.5, 0.6, "stays"
        )
        found.tenants = [Tenant(f"Deployment service-{at}-{one}", f"team-{at % 300}", 2, 0.02) for one in range(30)]
        found.obstacles = [Hindrance("pdb", f"PodDisruptionBudget team/service-{at} allows no eviction")]
        return found

    text = fleets.of_bill(
        Bill("prod", None, None, Total(3000, 1), Total(0, 0), nodes=list(map(report, range(3000)))), []
    )
    assert len(text.encode()) < 5_000_000
    page = show(text)
    expect(page.locator(".node")).to_have_count(3000)
    expect(page.locator(".node[tabindex='0']")).to_have_count(7)
    page.locator(".node[data-at='2999']").click()
    expect(page.locator(".chosen")).to_contain_text("team/service-2999 allows no eviction")
