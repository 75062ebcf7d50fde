"""JUnit XML: one test case a flight."""

from collections import Counter
from xml.etree import ElementTree

from lander_cli.reports.overview import Overview

# GitLab takes 30 MB. Past this much text, the remaining failures keep only a short message.
_DETAIL_BUDGET = 2_000_000


def junit(overview: Overview) -> bytes:
    findings, name = overview.findings, f"lander.{overview.command}"
    errors = sum(finding.is_error for finding in findings)
    failures = sum(not finding.passed for finding in findings) - errors
    totals = {"tests": str(len(findings)), "failures": str(failures), "errors": str(errors)}
    root = ElementTree.Element("testsuites", totals, name=name)
    suite = ElementTree.SubElement(root, "testsuite", totals, name=name, skipped="0")
    if overview.loosening:
        properties = ElementTree.SubElement(suite, "properties")
        ElementTree.SubElement(properties, "property", name="tolerance", value=overview.loosening)
    seen: Counter[str] = Counter()
    spent = 0
    for finding in findings:
        seen[finding.path] += 1  # GitLab keeps only the first of two equal names
        title = finding.path + (f" ({seen[finding.path]})" if seen[finding.path] > 1 else "")
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=title)
        if finding.passed:
            if finding.caveats and spent < _DETAIL_BUDGET:
                ElementTree.SubElement(case, "system-out").text = "\n".join(finding.caveats)
                spent += sum(map(len, finding.caveats))
            continue
        tag = "error" if finding.is_error else "failure"
        problem = ElementTree.SubElement(case, tag, type=finding.status, message=finding.status)
        if spent < _DETAIL_BUDGET:
            # Jenkins shows the message, and GitLab the text.
            lines = finding.lines
            problem.set("message", "; ".join(lines[: 2 + bool(finding.causes)]))
            problem.text = "\n".join([*lines, f"mission {finding.name}"] if finding.name else lines)
            spent += len(problem.text)
    if overview.caveats:
        ElementTree.SubElement(suite, "system-out").text = "\n".join(overview.caveats)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"
