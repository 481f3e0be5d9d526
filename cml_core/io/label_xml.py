"""The label names in MULAN's XML file."""

import re
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from cml_core.data.messages import at_line, naming
from cml_core.errors import DataError
from cml_core.io import limits
from cml_core.io.files import File
from cml_core.io.text import check_is_data, plain_text

_FORM = 'Each label needs an element such as <label name="happy"/> inside <labels>.'


class _Collector:
    """Keeps the names and no tree."""

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        self.depth = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        if self.depth > limits.MAX_XML_DEPTH:
            raise DataError(f"The XML is nested too deeply: the limit on depth is {limits.MAX_XML_DEPTH}.")
        if tag.rpartition("}")[2].lower() == "label":
            if "name" not in attributes:
                raise DataError(f"A label has no name attribute. {_FORM}")
            self.names[attributes["name"]] = None
            limits.check(len(self.names), limits.MAX_COLUMNS, "labels")

    def end(self, tag: str) -> None:
        self.depth -= 1


def read_label_names(file: File) -> list[str]:
    """List every label, parents and children alike."""
    with naming(file.name):
        limits.check_bytes(len(file.content), limits.MAX_XML_BYTES)
        text, _ = plain_text(file.content)
        # The text is UTF-8 by now, whatever the declaration says.
        text = re.sub(rb"\A(\s*)<\?xml[^>]*>", rb"\1", text)
        if not re.search(rb"(?i)<(\w+:)?labels?[\s/>]", text) or re.match(rb"(?i)\s*<(!doctype )?html", text):
            check_is_data(text)
        collector = _Collector()
        parser = DefusedXMLParser(target=collector)
        try:
            parser.feed(text)
            parser.close()
        except DefusedXmlException:
            raise DataError(
                "The XML declares an entity, and entities are never expanded. Remove its DOCTYPE and write "
                "the names out."
            ) from None
        except ParseError as error:
            cause = str(error).partition(":")[0]
            raise at_line(
                error.position[0], f"the XML is broken ({cause}). {_FORM} Write & as &amp;."
            ) from None
        if not collector.names:
            raise DataError(f"The XML names no labels. {_FORM}")
        return list(collector.names)
