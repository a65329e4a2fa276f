"""What the two XML formats share."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def child(parent: Element, tag: str, text: object = None, /, **attributes: object) -> Element:
    element = ElementTree.SubElement(
        parent, tag, {name: str(value) for name, value in attributes.items()}
    )
    element.text = None if text is None else str(text)
    return element


def fields(parent: Element, /, **values: object) -> Element:
    for tag, value in values.items():
        child(parent, tag, value)
    return parent


def document(root: Element) -> str:
    ElementTree.indent(root)
    body = ElementTree.tostring(root, "unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {root.tag}>\n{body}\n'
