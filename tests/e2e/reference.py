"""The parts of the manual that come from the program's own tables. test_docs.py fails when they are stale.

python3 tests/e2e/reference.py    writes each region between <!--generated:NAME--> and <!--end--> again
"""

import functools
import re
import textwrap

from harness import SOURCE, aorta, load

DOCS = SOURCE / "docs"
REGION = re.compile(r"^<!--generated:(\S+)-->\n(?s:.*?)^<!--end-->$", re.MULTILINE)


@functools.cache
def printed(*arguments):
    return aorta(*arguments, env={"COLUMNS": "100"}).stdout


def filled(text, first="", rest=""):
    return textwrap.fill(text, 120, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def bullet(text):
    return filled(text, "- ", "  ")


def entries(lines):
    """The (term, meaning) pairs of a list in two columns, in which a meaning may go on over several lines."""
    pairs = re.findall(r"^  (\S+(?: \S+)*)(.*(?:\n   .*)*)", lines, re.MULTILINE)
    return [(term, " ".join(meaning.split())) for term, meaning in pairs]


def flag_groups(help_text):
    for title, lines in re.findall(r"^(\w.*):\n((?:  .*\n)+)", help_text, re.MULTILINE):
        flags = [flag for flag in entries(lines) if flag[0] != "-h, --help"]
        if title != "Examples" and flags:
            yield title, flags


def flag_line(term, meaning):
    once = meaning.removesuffix(" (repeatable)")
    return bullet(f"`{term}`{'' if once == meaning else '…'}: {once}")


def commands():
    """Each flag is described under the first command that has it. Later ones name it, or its whole group."""
    groups, described, parts = {}, set(), []
    for name, summary in entries(printed("--help")):
        help_text = printed(*name.split(), "--help")
        usage = help_text.splitlines()[0].removeprefix("Usage: aorta ").replace(" [flags]", "")
        own, shared = [], []
        for title, flags in flag_groups(help_text):
            if groups.setdefault(title, (name, flags)) != (name, flags) and groups[title][1] == flags:
                shared.append(f"*{title}*")
                continue
            shared += [f"`{re.findall('--[a-z-]+', flag[0])[0]}`" for flag in flags if flag in described]
            new = [flag_line(*flag) for flag in flags if flag not in described]
            described.update(flags)
            if new:
                own += [f"### {title}"] if title != "Flags" else []
                own.append("\n".join(new))
        parts += [f"## `{usage}`", filled(f"{summary}." + (f" Shares {', '.join(shared)}." if shared else "")), *own]
    return "\n\n".join(parts)


def describe_key(name, schema, definitions):
    """A key with its description, its choices and the keys below it, as far as the schema has them."""
    named = definitions.get(schema.get("$ref", "").rpartition("/")[2], {})
    choices = schema.get("enum", named.get("enum", [schema["const"]] if "const" in schema else []))
    return f"`{name}`" + (f" (`{'|'.join(map(str, choices))}`)" if choices else "")


def keys_below(schema):
    if "properties" in schema:
        return schema["properties"]
    inner = [schema.get("items"), schema.get("additionalProperties"), *schema.get("anyOf", [])]
    return next((keys for each in inner if isinstance(each, dict) and (keys := keys_below(each))), {})


def key_lines(name, schema, definitions, indent=""):
    below = keys_below(schema)
    described = {key: each for key, each in below.items() if "description" in each}
    plain = [describe_key(key, each, definitions) for key, each in below.items() if key not in described]
    text = [schema.get("description"), plain and f"With {', '.join(plain)}."]
    line = ": ".join(filter(None, [describe_key(name, schema, definitions), " ".join(filter(None, text))]))
    yield filled(line, f"{indent}- ", f"{indent}  ")
    for key, each in described.items():
        yield from key_lines(key, each, definitions, f"{indent}  ")


def recipe_keys():
    schema = load(SOURCE / "schemas/recipe.schema.json")
    keys = schema["properties"].items()
    return "\n".join(line for name, each in keys for line in key_lines(name, each, schema["definitions"]))


def plugins(kind):
    return re.findall(rf"^(\S+) +{kind} ", printed("plugins", "list"), re.MULTILINE)


def summary_and_options(name):
    about, _, options = printed("plugins", "info", name).partition("\nOptions:\n")
    lines = []
    for key, kind, meaning in re.findall(r"^  (\w+) \(((?s:.*?))\)\n((?:      .*\n)+)", options, re.MULTILINE):
        values, _, default = " ".join(kind.split()).partition("; default ")
        how, _, choices = values.partition(" of: ")
        choices = choices and f" (`{choices.replace(', ', '|')}`{'…' if how == 'any' else ''})"
        lines.append(bullet(f"`{key}{default and '='}{default}`{choices}: {' '.join(meaning.split())}"))
    return " ".join(about.partition("\nFile:")[0].split("\n")[1:]), lines


def collector(name):
    summary, options = summary_and_options(name)
    return "\n\n".join(filter(None, [f"## {name}", filled(f"{summary}."), "\n".join(options)]))


def reporters():
    lines = []
    for name in plugins("reporter"):
        summary, options = summary_and_options(name)
        lines += [bullet(f"`{name}`: {summary}"), *(textwrap.indent(option, "  ") for option in options)]
    return "\n".join(lines)


def refreshed(page):
    def region(match):
        kind, *names = match[1].split(":")
        writers = {"commands": commands, "recipe-keys": recipe_keys, "collector": collector, "reporters": reporters}
        return f"<!--generated:{match[1]}-->\n{writers[kind](*names)}\n<!--end-->"

    return REGION.sub(region, page.read_text())


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        if (text := refreshed(path)) != path.read_text():
            path.write_text(text)
