"""Makes up Terraform expressions and templates. Most are well typed, and some are not."""

import re

from generated.choices import Chance

VARIABLES = {"text": '"m5"', "number": "3", "flag": "true", "list": '["b", "a"]', "map": '{ a = "x", z = "y" }'}
"""The value of var.NAME, for each type."""

_LEAVES = {
    "text": [
        '"a"',
        '"m5.large"',
        '"a,b,c"',
        '" x "',
        '""',
        '"Zoë"',
        '"10"',
        r'"a\nb\n"',
        r'"\"q\""',
        '"$${x}"',
        '"<&>"',
    ],
    "number": ["0", "1", "2", "3", "10", "1.5", "0.25", "1000"],
    "flag": ["true", "false"],
    "list": ["[]", '["a"]', '["c", "a", "b", "a"]', '["m5", "", "c5"]'],
    "map": ["{}", '{ a = "1" }', '{ b = "2", "a" : "3" }', '{ "k/x" = "v", z = "" }'],
}
# In a form, @type stands for an expression of that type.
_FORMS = {
    "text": [
        *('"x-${@text}-${@number}"', '"${@flag}!"', '"%{ if @flag }y%{ else }n%{ endif }"', '"${@text}"'),
        *(
            '"%{ for v in @list }<${v}>%{ endfor }"',
            '" a ${~ @text ~} b "',
            '"%{ for k, v in @map ~} ${k}=${v} %{~ endfor }"',
        ),
        *("upper(@text)", "lower(@text)", "title(@text)", "trimspace(@text)", "chomp(@text)", "trim(@text, @text)"),
        *("trimprefix(@text, @text)", "trimsuffix(@text, @text)", "join(@text, @list)", "indent(@number, @text)"),
        *('replace(@text, "a", @text)', 'replace(@text, "/(m|a)./", "$1-")', "substr(@text, @number, @number)"),
        *(
            'format("%s-%d", @text, @number)',
            'format("%5s|%-4v|%q", @text, @number, @text)',
            'format("%.1f%%", @number)',
        ),
        *("tostring(@number)", "coalesce(@text, @text)", 'lookup(@map, "a", @text)', "element(@list, @number)"),
        *("@list[@number]", "@map.a", "@map[@text]", "try(@map.b, @text)", "(@flag ? @text : @text)"),
        *("(@flag ? @number : @text)", "jsonencode(@any)", "base64encode(@text)", "basename(@text)", "one(@list)"),
        *('upper("a-${@text}-b")', 'replace("ab-${@text}-ba", @text, "Z")', 'trimprefix("a,${@text}", @text)'),
        *('trimsuffix("${@text}.large", @text)', 'element(["p", @text], @number)'),
        *("yamlencode({ k = [@number, @flag], m = { n = @number }, e = [] })", "yamldecode(yamlencode(@text))"),
    ],
    "number": [
        *("(@number + @number * @number)", "(@number - @number - @number)", "(@number / 4)", "(@number % 3)"),
        *(
            "(-@number)",
            "(@flag ? 1 : @number + 1)",
            "(@number > 1 && @flag ? -1 * @number : length(@list) * 2)",
            "(1 + [@number][0] * { a = 2 }.a)",
            "(@flag ? @flag ? 1 : 2 : @number)",
            "(8 / 2 / 2 - -@number)",
            "length(@list)",
            "length(@map)",
            "length(@text)",
            "max(@number, @number)",
            "min([1, @number]...)",
        ),
        *("ceil(@number)", "floor(@number)", "abs(@number)", "tonumber(@text)", "sum([@number, @number])"),
        *("index(@list, @text)", "(@flag ? @number : @flag ? @number : @number)", '("2" * @number)'),
    ],
    "flag": [
        *(
            "(!@flag)",
            "(!@flag == @flag)",
            "(![@flag][0] && @number * 2 <= 3)",
            "(!@flag ? @flag : @flag || @flag)",
            "(@flag && @flag || @flag)",
            "(@flag || @flag && !@flag)",
            "(@number < @number + 1)",
        ),
        *("(@text == @text)", "(@number != @text)", "(@number >= @number == @flag)", "(@text == null)"),
        *("contains(@list, @text)", "startswith(@text, @text)", "endswith(@text, @text)", "strcontains(@text, @text)"),
        *("can(@map.a)", "can(@list[1])", "alltrue([@flag, @flag])", "anytrue([for v in @list : v == @text])"),
    ],
    "list": [
        *(
            "[@text, @text]",
            "concat(@list, @list)",
            "flatten([@list, [@list, @text]])",
            "distinct(@list)",
            "sort(@list)",
        ),
        *(
            "compact(@list)",
            "reverse(@list)",
            "keys(@map)",
            "values(@map)",
            'split(",", @text)',
            "tolist(toset(@list))",
        ),
        *(
            "slice(@list, 0, @number)",
            '[for v in concat(@list, ["q"]) : upper(v) if v != @text]',
            '[for i, v in @list : "${i}${v}"]',
        ),
        *('[for k, v in @map : "${k}${v}"]', "[for k, v in toset(@list) : k]", "(@flag ? @list : @list)"),
        *('formatlist("%s!", @list)', "coalescelist(@list, @list)", "[{ n = @text }, { n = @text }][*].n"),
        *("sort(setintersection(@list, @list))", "flatten(chunklist(@list, @number))", 'split("-", "x-${@text}-y")'),
        *("coalescelist([], [@text, @text])", "reverse([@text, @text])", 'formatlist("%s!", [@text, "k"])'),
        *("sort(setunion(@list, @list))", "sort(setsubtract(@list, @list))", '[for n in range(@number) : "n${n}"]'),
    ],
    "map": [
        *("{ a = @text, (@text) = @text }", "merge(@map, @map)", "merge(@map, null, { a = @text })", "tomap(@map)"),
        *("{ for v in @list : v => @text }", "{ for k, v in @map : upper(k) => v if @flag }", "zipmap(@list, @list)"),
        *("(@flag ? @map : @map)", "jsondecode(jsonencode(@map))", 'yamldecode("a: x${@number}")'),
    ],
    "any": [
        *("@text", "@number", "@flag", "@list", "@map", "{ a = @any, b = [@any, null] }"),
        *("{ for v in @list : v => 1... }", "setproduct(@list, @list)", "merge({ a = @any }, @flag ? { b = 1 } : {})"),
    ],
}
_LINES = [
    *(
        "key: value",
        "  nested: ${@text}",
        "",
        "    deep: ${@number} $${kept} %%{kept}",
        r"path: a\n",
        "# note ${@flag}",
    ),
    *("%{ if @flag }\n  yes\n%{ endif }", "%{ if @flag ~}\n  yes\n%{ else ~}\n  no\n%{ endif ~}", "${@text}"),
    *("%{~ for v in @list ~}\n  - ${v}\n%{~ endfor ~}", "%{ for k, v in @map }\n  ${k}: ${v}%{ endfor }"),
    "list: ${jsonencode(@list)}",
]


def expression(chance: Chance, kind: str = "any", depth: int = 3) -> str:
    if kind != "any" and (depth <= 0 or chance.random() < 0.2):
        return f"var.{kind}" if chance.random() < 0.15 else chance.choice(_LEAVES[kind])
    forms = _FORMS[kind] if depth > 0 else _FORMS["any"][:5]
    return _filled(chance.choice(forms), chance, depth - (kind != "any" or chance.random() < 0.5))


def template(chance: Chance, indent: str = "") -> str:
    lines = _filled("\n".join(chance.some(_LINES, 5)), chance, 1).split("\n")
    return "".join(f"{indent}{line}\n" if line else "\n" for line in lines)


def _filled(form: str, chance: Chance, depth: int) -> str:
    return re.sub(r"@([a-z]+)", lambda slot: expression(chance, slot[1], depth), form)
