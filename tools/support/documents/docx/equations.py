"""Writes Word's equations (OMML) as LaTeX. Their characters alone would turn a half into 12."""

from xml.etree.ElementTree import Element

from vitrina.tools.support.documents.docx.package import is_on, values


def latex(element: Element | None) -> str:
    if element is None or element.tag in ("del", "moveFrom") or element.tag.endswith("Pr"):
        return ""
    options = values(element.find(f"{element.tag}Pr"))

    def part(name: str) -> str:
        return latex(element.find(name))

    def scripts() -> str:
        below, above = part("sub"), part("sup")
        return (f"_{{{below}}}" if below else "") + (f"^{{{above}}}" if above else "")

    match element.tag:
        case "t":
            return (element.text or "").replace("{", r"\{").replace("}", r"\}")
        case "f":
            command = r"\genfrac{}{}{0pt}{}" if options.get("type") == "noBar" else r"\frac"
            return f"{command}{{{part('num')}}}{{{part('den')}}}"
        case "sSup" | "sSub" | "sSubSup":
            return _grouped(part("e")) + scripts()
        case "sPre":
            return f"{{}}{scripts()}{part('e')}"
        case "rad":
            degree = part("deg")
            return rf"\sqrt[{degree}]{{{part('e')}}}" if degree else rf"\sqrt{{{part('e')}}}"
        case "nary":
            return f"{options.get('chr', '∫')}{scripts()}{{{part('e')}}}"
        case "d":
            inside = options.get("sepChr", "|").join(map(latex, element.findall("e")))
            opening, closing = options.get("begChr", "("), options.get("endChr", ")")
            return opening.replace("{", r"\{") + inside + closing.replace("}", r"\}")
        case "func":
            return f"{part('fName')}{{{part('e')}}}"
        case "limLow":
            return rf"\underset{{{part('lim')}}}{{{part('e')}}}"
        case "limUpp":
            return rf"\overset{{{part('lim')}}}{{{part('e')}}}"
        case "bar":
            command = r"\overline" if options.get("pos") == "top" else r"\underline"
            return f"{command}{{{part('e')}}}"
        case "acc":
            accent = options.get("chr", "\N{COMBINING CIRCUMFLEX ACCENT}")
            return _grouped(part("e")) + accent
        case "m" | "eqArr":
            rows = r" \\ ".join(latex(row) for row in element if row.tag in ("mr", "e"))
            return rf"\begin{{matrix}}{rows}\end{{matrix}}"
        case "mr":
            return " & ".join(map(latex, element.findall("e")))
        case "phant" if not is_on(options.get("show", "1")):
            return ""
    return "".join(map(latex, element))


def _grouped(base: str) -> str:
    return base if len(base) == 1 else f"{{{base}}}"
