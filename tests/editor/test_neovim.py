"""The documented set-up, in a real editor."""

import json
import re
import subprocess
from pathlib import Path

from support import PROJECT, USER_ENV, commit, needs, node_class, pool, run, write

SESSION = """
local seen = {}
local function diagnostics(count)
  assert(vim.wait(120000, function() return #vim.diagnostic.get(0) == count end, 5))
  return vim.diagnostic.get(0)
end
vim.cmd.edit('nodes.yaml')
local last = vim.api.nvim_buf_line_count(0)
local line = vim.api.nvim_buf_get_lines(0, last - 1, last, true)[1]
vim.api.nvim_buf_set_lines(0, last - 1, last, true, { (line:gsub('EmptyOr', '')) })
local found = diagnostics(1)[1]
seen.code = found.code
seen.marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})
vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
diagnostics(0)
seen.fixed = vim.api.nvim_get_current_line()
local where = vim.lsp.util.make_position_params(0, 'utf-8')
local _, answer = next(vim.lsp.buf_request_sync(0, 'textDocument/hover', where, 120000))
seen.hover = answer.result.contents.value
io.write(vim.json.encode(seen))
"""


@needs("nvim")
def test_neovim_shows_a_finding_and_fixes_it(repo, tmp_path):
    [set_up] = re.findall(r"```lua\n(.*?)```", (PROJECT / "docs/ci.md").read_text(), re.S)
    write({"init.lua": set_up, "session.lua": SESSION}, tmp_path)
    disruption = {"consolidateAfter": "1m", "consolidationPolicy": "WhenEmptyOrUnderutilized"}
    on_one_line = json.dumps(pool(annotations={"note": "😀é"}, disruption=disruption), ensure_ascii=False)
    write({"class.yaml": node_class(), "nodes.yaml": f"---\n{on_one_line}\n"})
    commit()
    saved = Path("nodes.yaml").read_text()
    env = USER_ENV | {f"XDG_{name}_HOME": str(tmp_path) for name in ("CONFIG", "DATA", "STATE", "CACHE")}
    command = ["nvim", "--headless", "-n", "-u", tmp_path / "init.lua", "-c", "luafile ../session.lua", "-c", "qall!"]
    result = subprocess.run(command, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert result.stdout, result.stderr
    seen = json.loads(result.stdout)
    assert (seen["code"], seen["marked"]) == ("schema/invalid", ['"WhenUnderutilized"'])
    assert seen["fixed"] == on_one_line
    assert "NodePool general: " in seen["hover"]
    assert Path("nodes.yaml").read_text() == saved


def test_without_the_extra_the_command_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("karplint.cli.lsp.find_spec", lambda _name: None)
    result = run("lsp")
    assert (result.exit_code, "pip install '.[lsp]'" in result.stderr) == (2, True)
