"""Parses GraphML and GEXF of any version, with their nested graphs and their edges' times."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

Fields = dict[str, str | None]


class XmlGraph(NamedTuple):
    nodes: dict[str, Fields]
    arcs: list[Fields]  # an undirected edge gives one in each direction


def parse_graph(content: bytes) -> XmlGraph:
    """Raises ParseError, KeyError or ValueError if the content is no whole graph."""
    root = ElementTree.fromstring(content)
    if root.tag.rpartition("}")[2] not in ("graphml", "gexf"):
        raise ValueError(f"its root is {root.tag}")
    if root.find(".//{*}hyperedge") is not None:
        raise ValueError("it has hyperedges")
    of_nodes, of_edges = (_declared(root, kind) for kind in ("node", "edge"))
    nodes = {node.attrib["id"]: _fields(node, *of_nodes) for node in root.iterfind(".//{*}node")}
    arcs: list[Fields] = []
    for graph in root.iterfind(".//{*}graph"):
        usual = graph.get("edgedefault") or graph.get("defaultedgetype", "undirected")
        for edge in [*graph.iterfind("{*}edge"), *graph.iterfind("{*}edges/{*}edge")]:
            way = edge.get("type") or edge.get("directed") or usual
            arcs += _arcs(edge, _fields(edge, *of_edges), way.lower() in ("directed", "true", "1"))
    return XmlGraph(nodes, arcs)


def _declared(root: Element, kind: str) -> tuple[dict[str, str], Fields]:
    """Returns the names of the nodes' or the edges' attributes by their ids, and their defaults."""
    keys = [key for key in root.iterfind("{*}key") if key.get("for", "all") in (kind, "all")]
    keys += root.iterfind(f".//{{*}}attributes[@class='{kind}']/{{*}}attribute")
    names = {key.attrib["id"]: key.get("attr.name") or key.get("title") or "label" for key in keys}
    defaults = {names[key.attrib["id"]]: key.findtext("{*}default") for key in keys}
    return names, {name: default for name, default in defaults.items() if default}


def _fields(element: Element, names: Mapping[str, str], defaults: Fields) -> Fields:
    fields = defaults | {
        name: element.get(name) for name in ("label", "weight", "kind") if name in element.attrib
    }
    for data in element.iterfind("{*}data"):  # yEd nests a node's label in elements of its own
        if text := "".join(data.itertext()).strip():
            fields[names[data.attrib["key"]]] = text
    for value in element.iterfind("{*}attvalues/{*}attvalue"):
        key = value.get("for") or value.attrib["id"]
        fields[names.get(key, key)] = value.get("value")
    return {name.lower(): value for name, value in fields.items()}


def _arcs(edge: Element, fields: Fields, is_directed: bool) -> Iterator[Fields]:
    ends = edge.attrib["source"], edge.attrib["target"]
    for spell in edge.findall("{*}spells/{*}spell") or [edge]:
        time = spell.get("start") or spell.get("timestamp") or spell.get("startopen")
        time = time or (spell.get("timestamps") or spell.get("intervals", "")).strip("<[(])>")
        when = {"time": time.replace(";", ",").partition(",")[0].strip("])")} if time else {}
        for source, target in [ends] if is_directed else dict.fromkeys([ends, ends[::-1]]):
            yield {**when, **fields, "source": source, "target": target}
