"""Word files with styles, lists, notes and other parts, made in code."""

from xml.sax.saxutils import escape

from tests.tools.made_files import OFFICE, zipped

TRANSITIONAL = {
    "w": f"{OFFICE}/wordprocessingml/2006/main",
    "r": f"{OFFICE}/officeDocument/2006/relationships",
    "m": f"{OFFICE}/officeDocument/2006/math",
    "a": f"{OFFICE}/drawingml/2006/main",
    "c": f"{OFFICE}/drawingml/2006/chart",
    "dgm": f"{OFFICE}/drawingml/2006/diagram",
    "pic": f"{OFFICE}/drawingml/2006/picture",
    "wp": f"{OFFICE}/drawingml/2006/wordprocessingDrawing",
    "mc": f"{OFFICE}/markup-compatibility/2006",
    "v": "urn:schemas-microsoft-com:vml",
    "o": "urn:schemas-microsoft-com:office:office",
}
STRICT = {
    prefix: name if prefix == "mc" else name.replace(OFFICE, "http://purl.oclc.org/ooxml").replace("/2006", "")
    for prefix, name in TRANSITIONAL.items()
}


def word_file(body, links=None, namespaces=TRANSITIONAL, main="document.xml", **parts):
    """A file with these further parts, such as `styles` or `header2`. A part's name is also its relationship's id."""
    declared = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in namespaces.items())

    def relationship(name, kind, target, more=""):
        return f'<Relationship Id="{name}" Type="{namespaces["r"]}/{kind}" Target="{target}" {more}/>'

    def relationships(found):
        return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{"".join(found)}</Relationships>'

    related = [relationship(name, name.rstrip("123"), f"{name}.xml") for name in parts]
    related += [relationship(name, "hyperlink", url, 'TargetMode="External"') for name, url in (links or {}).items()]
    members = {f"word/{name}.xml": f"<w:{name} {declared}>{xml}</w:{name}>" for name, xml in parts.items()}
    members["_rels/.rels"] = relationships([relationship("main", "officeDocument", f"/word/{main}")])
    members[f"word/_rels/{main}.rels"] = relationships(related)
    members[f"word/{main}"] = f"<w:document {declared}><w:body>{body}</w:body></w:document>"
    return zipped(members)


def properties(**values):
    """Elements such as <w:strike/> for `strike=True`, or <w:gridSpan w:val="2"/> for `gridSpan=2`."""
    return "".join(
        f"<w:{name}/>" if value is True else f'<w:{name} w:val="{value}"/>' for name, value in values.items()
    )


def run(text, more="", **formatting):
    return f'<w:r><w:rPr>{more}{properties(**formatting)}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def para(*content, more="", **formatting):
    """A paragraph of XML and plain text."""
    runs = "".join(piece if piece.startswith("<") else run(piece) for piece in content)
    return f"<w:p><w:pPr>{properties(**formatting)}{more}</w:pPr>{runs}</w:p>"


def in_list(number, level=None):
    depth = "" if level is None else properties(ilvl=level)
    return f"<w:numPr>{depth}{properties(numId=number)}</w:numPr>"


def item(number, level=0, text="x"):
    return para(text, more=in_list(number, level))


def level(depth, form, pattern, start=1, more="", **rules):
    return f'<w:lvl w:ilvl="{depth}">{properties(start=start, numFmt=form, lvlText=pattern, **rules)}{more}</w:lvl>'


def definition(number, *levels):
    """A list's definition, and an instance of it with the same number."""
    return f'<w:abstractNum w:abstractNumId="{number}">{"".join(levels)}</w:abstractNum>{instance(number, number)}'


def instance(number, of, override=""):
    override = override and f'<w:lvlOverride w:ilvl="0">{override}</w:lvlOverride>'
    return f'<w:num w:numId="{number}">{properties(abstractNumId=of)}{override}</w:num>'


def style(identifier, paragraph="", text="", **about):
    formatting = f"<w:pPr>{paragraph}</w:pPr><w:rPr>{text}</w:rPr>"
    return f'<w:style w:styleId="{identifier}">{properties(**about)}{formatting}</w:style>'


def cell(content, **formatting):
    content = content if content.startswith("<") else para(content) if content else para()
    return f"<w:tc><w:tcPr>{properties(**formatting)}</w:tcPr>{content}</w:tc>"


def row(*cells, **formatting):
    cells = "".join(piece if piece.startswith("<") else cell(piece) for piece in cells)
    return f"<w:tr><w:trPr>{properties(**formatting)}</w:trPr>{cells}</w:tr>"


def table(*rows):
    return f"<w:tbl>{''.join(rows)}</w:tbl>"


def field(instruction, result=None, form=""):
    """A field. Its instruction is text or XML, and it has no saved result unless one is given."""
    if not instruction.startswith("<"):
        instruction = code(instruction)
    saved = "" if result is None else f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{run(result)}'
    begin = f'<w:r><w:fldChar w:fldCharType="begin">{form and f"<w:ffData>{form}</w:ffData>"}</w:fldChar></w:r>'
    return f'{begin}{instruction}{saved}<w:r><w:fldChar w:fldCharType="end"/></w:r>'


def code(instruction):
    return f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"


def drawing(content, description=""):
    graphic = f"<a:graphic><a:graphicData>{content}</a:graphicData></a:graphic>"
    return f'<w:r><w:drawing><wp:inline><wp:docPr descr="{description}"/>{graphic}</wp:inline></w:drawing></w:r>'


def maths(tag, options="", **parts):
    """A structure in an equation, whose parts are XML or plain text."""
    inner = "".join(
        f"<m:{name}>{part if part.startswith('<') else f'<m:r><m:t>{part}</m:t></m:r>'}</m:{name}>"
        for name, part in parts.items()
    )
    return f"<m:{tag}><m:{tag}Pr>{options}</m:{tag}Pr>{inner}</m:{tag}>"
