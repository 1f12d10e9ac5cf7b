"""Runs the programs in examples/clients, there or from a copy."""

import subprocess
import sys

MAVEN = ["mvn", "--batch-mode", "--quiet"]
COMMANDS = {
    "python": lambda *arguments: [sys.executable, "main.py", *arguments],
    "go": lambda *arguments: ["go", "run", ".", *arguments],
    "typescript": lambda *arguments: ["npm", "start", "--silent", "--", *arguments],
    "java": lambda *arguments: [*MAVEN, "compile", "exec:java", f"-Dexec.args={' '.join(arguments)}"],
}


def run_example(language, folder, server, site):
    command = COMMANDS[language](server.address, "probe", str(site.out))
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def assert_it_works(language, folder, server, site):
    def lines():
        result = run_example(language, folder, server, site)
        assert result.returncode == 0, result.stdout + result.stderr
        # Maven resets the colour even in batch mode.
        return result.stdout.replace("\x1b[0m", "").splitlines()

    site.put(title="Restarts", brief={"coverage_notes": ["Past a default client's limit. " * 200_000]})
    first, size = lines(), (site.out / f"{language}.md").stat().st_size
    assert first == ["incident: Restarts", "findings: 5", f"exported: {size} bytes"]
    assert lines()[-1] == "TARGET_EXISTS: same_content=true"
