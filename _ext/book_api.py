"""A Sphinx extension that lists each model's methods, and links names to the API reference."""

import inspect
from collections import defaultdict
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.nodes import make_refnode

# Intersphinx would find these, but it needs the network and the build does not.
OUTSIDE_TYPES = {
    "Axes": "https://matplotlib.org/stable/api/_as_gen/matplotlib.axes.Axes.html",
    "DataFrame": "https://pandas.pydata.org/docs/reference/api/pandas.DataFrame.html",
    "Figure": "https://matplotlib.org/stable/api/_as_gen/matplotlib.figure.Figure.html",
    "Generator": "https://numpy.org/doc/stable/reference/random/generator.html",
    "Series": "https://pandas.pydata.org/docs/reference/api/pandas.Series.html",
    "csr_array": "https://docs.scipy.org/doc/scipy/reference/generated/scipy.sparse.csr_array.html",
    "ndarray": "https://numpy.org/doc/stable/reference/generated/numpy.ndarray.html",
}


def package_of(member: Any) -> str:
    function = member.fget if isinstance(member, property) else member
    return str(getattr(function, "__module__", "")).partition(".")[0]


def skip_foreign(app: Sphinx, what: str, name: str, member: Any, *_: Any) -> bool | None:
    """Leave out what a class inherits from other libraries, and a named tuple's bare fields."""
    return True if what == "class" and package_of(member) != "tmlib" else None


def list_methods(
    app: Sphinx, what: str, name: str, kind: Any, options: Any, lines: list[str]
) -> None:
    """End the description of a class with the names of its methods, whoever defines them."""
    if what != "class":
        return
    by_package = defaultdict(list)
    for method, function in inspect.getmembers(kind, inspect.isroutine):
        # To `inspect`, a declared attribute such as `alpha_` is a routine too.
        if not method.startswith("_") and not method.endswith(("_", "_request", "_routing")):
            by_package[package_of(function)].append(f"`{method}`")
    for package, title in {"tmlib": "Methods", "sklearn": "From scikit-learn"}.items():
        if methods := ", ".join(by_package[package]):
            lines += ["", ".. container:: methods", "", f"   **{title}:** {methods}", ""]


def link_outside_type(
    app: Sphinx, env: BuildEnvironment, node: addnodes.pending_xref, text: nodes.Element
) -> nodes.reference | None:
    address = node.get("refdomain") == "py" and OUTSIDE_TYPES.get(node["reftarget"])
    return nodes.reference("", "", text, refuri=address) if address else None


def meaning(code: nodes.literal, documented: list[str]) -> str | None:
    """Find the one documented object that some inline code names, if there is one."""
    name, parent = code.astext().removesuffix("()"), code.parent
    while parent is not None:
        if isinstance(parent, nodes.reference | nodes.title | addnodes.desc_signature):
            return None
        if isinstance(parent, addnodes.desc):  # look in the class or the module being described
            signature = parent.next_node(addnodes.desc_signature)
            parameters = signature.findall(addnodes.desc_parameter)
            if name in {each.astext().partition("=")[0].lstrip("*") for each in parameters}:
                return None
            owner = f"{signature['module']}.{signature['fullname']}"
            for scope in owner, owner.rpartition(".")[0]:
                if f"{scope}.{name}" in documented and f"{scope}.{name}" != owner:
                    return f"{scope}.{name}"
        parent = parent.parent
    if "." not in name and not name[:1].isupper():  # a lone word may be any variable
        return None
    ending = f".{name.removeprefix('tmlib.')}"
    matches = [name] if name in documented else [x for x in documented if x.endswith(ending)]
    return matches[0] if len(matches) == 1 else None


def link_names(app: Sphinx, page: nodes.document, page_name: str) -> None:
    """Link inline code, on every page, to the description of what it names."""
    objects = app.env.domaindata["py"]["objects"]
    documented = [name for name, entry in objects.items() if not entry.aliased]
    for code in list(page.findall(nodes.literal)):
        if name := meaning(code, documented):
            target = objects[name]
            code.replace_self(
                make_refnode(
                    app.builder, page_name, target.docname, target.node_id, code.deepcopy()
                )
            )


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-skip-member", skip_foreign)
    # Napoleon rewrites the sections at priority 500.
    app.connect("autodoc-process-docstring", list_methods, priority=600)
    app.connect("missing-reference", link_outside_type)
    app.connect("doctree-resolved", link_names)
    return {"parallel_read_safe": True}
