"""Writes the SBOM and the third-party notices for the Cargo package in the working directory."""

import argparse
import json
from pathlib import Path

from components import Component, linked

RULE = "=" * 100


def sbom_entry(component: Component, kind: str = "library") -> dict[str, object]:
    entry = {
        "type": kind,
        "bom-ref": component.purl,
        "name": component.name,
        "version": component.version,
        "purl": component.purl,
        "licenses": component.licence and [{"expression": component.licence}],
        "hashes": component.sha256 and [{"alg": "SHA-256", "content": component.sha256}],
    }
    return {key: value for key, value in entry.items() if value}


def sbom(root: Component, components: list[Component], build: dict[str, str]) -> str:
    """It has no time and no serial number, so that equal builds get equal files."""
    document = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {
            "component": sbom_entry(root, "application"),
            "properties": [{"name": f"{root.name}:{key}", "value": value} for key, value in build.items()],
        },
        "components": [sbom_entry(component) for component in components],
        "dependencies": [
            {"ref": component.purl, "dependsOn": sorted(component.dependencies)}
            for component in [root, *components]
        ],
    }
    return json.dumps(document, indent=2) + "\n"


def notices(root: Component, components: list[Component]) -> str:
    lines = [
        f"Third-party notices for {root.name} {root.version}",
        "",
        f"The binary holds the software listed here. These terms are not a licence for {root.name} itself.",
        "Each line ends with the numbers of its texts, which follow the list.",
        "",
    ]
    # Keyed by their words, since the same licence comes wrapped in many ways.
    texts: dict[tuple[str, ...], tuple[int, str]] = {}
    for component in components:
        numbers = {
            texts.setdefault(tuple(text.split()), (len(texts) + 1, text))[0] for text in component.texts
        }
        title = f"{component.name} {component.version or ''}".strip()
        lines.append(f"{title}: {component.licence or 'see its text'} {sorted(numbers)}")
    for number, text in texts.values():
        lines += ["", RULE, f"Text {number}", RULE, "", text.strip("\n")]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", required=True)
    parser.add_argument("--features", required=True)
    parser.add_argument("--sbom", required=True, type=Path)
    parser.add_argument("--notices", required=True, type=Path)
    args = parser.parse_args()
    root, components = linked(args.target, args.features)
    build = {"target": args.target, "features": args.features}
    args.sbom.write_text(sbom(root, components, build), encoding="utf-8")
    args.notices.write_text(notices(root, components), encoding="utf-8")


if __name__ == "__main__":
    main()
