#!/usr/bin/env python3
"""Holds each SDK to the same games in C. tests/checks/languages.sh builds them, and runs this where they are."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any


def netplay(arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([shutil.which("netplay") or "", *shlex.split(arguments)], capture_output=True, text=True,
                          timeout=120, env={**os.environ, **environment})


def launcher(command: str, script: str) -> str:
    """Makes a folder for the PATH, in which the command is a link to a shell script, as with Volta and Homebrew."""
    folder = Path(tempfile.mkdtemp(prefix="a [launcher] ", dir=".")).absolute()
    (folder / "shim").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "shim").chmod(0o755)
    (folder / command).symlink_to("shim")
    return str(folder)


class Shared:
    """Keeps unittest from running the cases with no language."""

    class Cases(unittest.TestCase):
        hovercraft: str
        gallery: str
        shooter: str
        hidden_members: dict[str, str]
        source: str
        planted: str

        def expect(self, code: int, arguments: str, *words: str) -> subprocess.CompletedProcess[str]:
            done = netplay(arguments)
            self.assertEqual(done.returncode, code, f"{arguments}\n{done.stdout}{done.stderr}")
            for word in words:
                self.assertIn(word, done.stderr if code > 1 else done.stdout, arguments)
            return done

        def figures(self, arguments: str) -> Any:
            result = json.loads(self.expect(0, f"{arguments} --json").stdout)
            del result["scenario"]
            return result

        def faulty(self, fault: str) -> str:
            return f"--game {self.gallery} --duration 1s --set game.fault={fault}"

        def test_the_hovercraft_gives_the_figures_of_c(self) -> None:
            # By default, a game on .NET or Node gets fewer trials of its advice.
            flags = "--loss 20% --set inputs.redundancy=1 --set game.thrust=20 --seed 7 --set trials=2"
            wanted = self.figures(f"--game c/libhovercraft.so {flags}")
            self.assertGreater(wanted["correction_causes"]["input"], 100)
            self.assertEqual(self.figures(f"--game {self.hovercraft} {flags}"), wanted)
            self.assertEqual(self.figures(f"--game {self.hovercraft} {flags} --in-process"), wanted)
            self.expect(0, f"check --game {self.hovercraft} --duration 10s")

        def test_kinds_shots_effects_and_bots_give_the_figures_of_c(self) -> None:
            for flags in ("--set bots.0.behavior=marksman",
                          "--set bots.0.behavior=random --set game.predict_gate=false",
                          "--set bots.0.behavior=random --set prediction.snap_state=false",
                          "--set bots.0.behavior=random --set prediction.others=decay",
                          "--set bots.0.behavior=marksman --preset ggpo"):
                flags += " --loss 10% --duration 20s"
                wanted = self.figures(f"--game ./libgallery.so {flags}")
                self.assertGreater(wanted["counts"]["effects"]["played"], 10)
                self.assertEqual(self.figures(f"--game {self.gallery} {flags}"), wanted)

        def test_a_rollback_loads_what_the_world_saved(self) -> None:
            for fault, desyncs in (("hidden", 2), ("hidden_but_loaded", 0)):
                game = f"{self.faulty(fault)} --preset ggpo --players 2 --set bots.0.behavior=random"
                result = json.loads(self.expect(min(desyncs, 1), f"{game} --json").stdout)
                self.assertEqual(result["metrics"]["desyncs"]["value"], desyncs)
                self.expect(min(desyncs, 1), f"check {game}")

        def test_every_type_of_field_crosses(self) -> None:
            game = f"--game {self.gallery} --set game.sampler=true --set duration=1s"
            # 2.3 is rounded to 2.25, which shows that the values have been through netplay.
            total = self.figures(game)["game"]["sum"]
            self.assertAlmostEqual(total["min"], 1 - 5 + 4 + 1 + 1 + 250 + 2.25 + 0.5 + 1)
            self.assertEqual(total["min"], total["max"])
            sizes = self.expect(0, f"size {game}").stdout
            for name, bits in (("on", 1), ("below", 4), ("large", 32), ("rotation", 2 + 3 * 12), ("tag", 24),
                               ("map_spot_x", 4), ("map_spot_y", 3), ("height", 2)):
                self.assertRegex(sizes, rf"(?m)\b{name} .*\b{bits}\b")
            self.expect(0, f"check {game}")

        def test_an_exception_has_its_stack_place_and_command(self) -> None:
            failed = self.expect(3, self.faulty("throw"), f"({self.planted}) in step at tick 30, seed 1")
            self.assertRegex(failed.stderr, rf"{self.source}:(line )?\d+")
            failure, command = failed.stderr.rsplit(": netplay ", 1)
            self.expect(3, command, failure)
            self.expect(3, self.faulty("constructor"), f"({self.planted}) in describe")
            self.expect(3, self.faulty("dispose"), f"({self.planted}) in destroy_world")
            self.expect(3, self.faulty("absent"), "threw an exception", "in step at tick 30")

        def test_other_failures_are_named(self) -> None:
            self.expect(3, self.faulty("hang --game-timeout 2s"), "hung", "in step at tick 30")
            self.expect(3, self.faulty("exit"), "called exit() in step at tick 30")
            self.expect(3, self.faulty("recurse"), "in step at tick 30")
            self.expect(3, self.faulty("client_spawns"), "only the host may spawn a spark")
            self.expect(3, self.faulty("late"), "declares 'late' too late")
            self.expect(3, self.faulty("host_declares"), "declarations differ between two worlds")

        def test_the_other_cells_report(self) -> None:
            done = self.expect(3, f"sweep --game {self.gallery} --duration 1s --tick-rate 60 --send-rate 20 --jobs 1 "
                               "--vary game.fault=none,throw,print,hang,count --game-timeout 2s --json", "printed by")
            played = [cell["status"] != "crashed" for cell in json.loads(done.stdout)["cells"]]
            self.assertEqual(played, [True, False, True, False, True])

        def test_a_sweep_starts_a_runtime_for_each_job(self) -> None:
            sweep = f"sweep {self.faulty('count')} --tick-rate 30,60 --send-rate 10,15,30 --repeat 2 --json"
            done = [self.expect(0, f"{sweep} {flags}") for flags in ("--jobs 1", "--jobs 2", "--jobs 2 --in-process")]
            # One more describes the game.
            self.assertEqual([each.stderr.count("the runtime has started") for each in done], [2, 3, 1])
            self.assertEqual(len({each.stdout for each in done}), 1)

        def test_check_finds_chance_the_clock_and_static_state(self) -> None:
            self.expect(0, f"check {self.faulty('none')}")
            for fault, words in (("random", "Math.random or System.Random"), ("clock", "clock"), ("static", "static")):
                self.expect(1, f"check {self.faulty(fault)}", "field position.z", words)

        def test_check_names_the_member_that_is_not_declared(self) -> None:
            game = f"check --game {self.shooter} --duration 10s --set game.ball=true"
            self.expect(0, game)
            for bug, member in self.hidden_members.items():
                self.expect(1, f"{game} --set game.bug={bug}", f"This member changes and is not declared: {member}.")
            self.expect(1, f"check {self.faulty('hidden')}", "not declared: Gallery.commandsApplied.")

        def test_an_entity_that_clients_lack_is_told_from_code_that_differs(self) -> None:
            for fault, cause, code in (("slow_client", "code", 1), ("drift", "world", 0)):
                game = f"{self.faulty(fault)} --players 1 --set bots.0.behavior=random --set duration=10s"
                causes = self.figures(game)["correction_causes"]
                self.assertGreater(causes[cause], 0.9 * sum(causes.values()), causes)
                self.expect(code, f"check {game}")

        def test_only_the_command_line_allows_code(self) -> None:
            Path("own.json").write_text(json.dumps({"game": {"name": self.gallery, "fault": "print"}, "duration": 1}))
            self.assertNotIn("printed by", self.expect(2, "own.json", "--allow-game").stderr)
            self.expect(0, f"own.json --allow-game {self.gallery} --out own.replay")
            self.expect(0, f"check --replay own.replay --game {self.gallery}", "simulates the same")

        def test_a_missing_runtime_says_how_to_get_it(self) -> None:
            done = netplay(f"--game {self.gallery}", PATH="", DOTNET_ROOT="")
            self.assertEqual(done.returncode, 3)
            self.assertRegex(done.stderr, "install version .* from https://")

        def test_an_interrupt_ends_it(self) -> None:
            for fault in ("print", "hang"):
                words = ["netplay", *shlex.split(f"--game {self.gallery} --duration 10h --set game.fault={fault}")]
                with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
                    time.sleep(1.5)
                    process.send_signal(signal.SIGINT)
                    self.assertEqual(process.wait(30), 130)


class CSharp(Shared.Cases):
    hovercraft = "csharp/bin/Hovercraft.dll"
    gallery = "tests/sdk/bin/Gallery.dll"
    shooter = "tests/sdk/shooter/bin/Shooter.dll"
    hidden_members = {"undeclared_speed": "Runner.HiddenSpeed", "undeclared_cooldown": "Runner.HiddenCount",
                      "undeclared_was_down": "Runner.HiddenCount", "static": "Shooter.shotsInAllWorlds",
                      "random": "Shooter.random"}
    source = "Gallery.cs"
    planted = "ArgumentException: planted"

    def test_what_is_no_game_is_refused(self) -> None:
        self.expect(2, "--game tests/sdk/bin/Netplay.dll", "has no class that derives from Netplay.Game")
        plain = next(Path(os.environ["DOTNET_ROOT"]).glob("sdk/*/Newtonsoft.Json.dll"))
        self.expect(2, f"--game {plain}", "without netplay's SDK")
        Path("Cut.dll").write_bytes(Path(self.hovercraft).read_bytes()[:1000])
        self.expect(2, "--game Cut.dll", "it must be whole")

    def test_a_dotnet_that_is_a_script_says_where_the_runtime_is(self) -> None:
        for script, code, words in ((f'exec "{shutil.which("dotnet")}" "$@"', 0, ""),
                                    ("true", 3, "lists a runtime"),
                                    ("exit 9", 3, "--list-runtimes` failed with exit code 9")):
            done = netplay(f"--game {self.hovercraft} --duration 1s", PATH=launcher("dotnet", script), DOTNET_ROOT="")
            self.assertEqual(done.returncode, code, done.stderr)
            self.assertIn(words, done.stderr)


class TypeScript(Shared.Cases):
    hovercraft = "typescript/dist/hovercraft.js"
    gallery = "gallery/dist/gallery.js"
    shooter = "gallery/dist/shooter.js"
    hidden_members = {"undeclared_speed": "runner.hidden", "undeclared_cooldown": "runner.hidden",
                      "undeclared_was_down": "runner.hidden"}
    source = "gallery.ts"
    planted = "RangeError: planted"

    def test_what_is_no_game_is_refused(self) -> None:
        for code, text, words in ((2, "export class Game {}", "its default export is no game"),
                                  (3, "import 'absent';", "Cannot find package 'absent'"),
                                  (3, "let = = 1", "SyntaxError"),
                                  (3, "await new Promise(() => {});", "nothing will settle"),
                                  (3, "for (;;);", "hung")):
            Path("other.mjs").write_text(text)
            self.expect(code, "--game other.mjs --game-timeout 2s", words)

    def test_a_launcher_that_drops_the_channel_is_bypassed(self) -> None:
        for script, code, words in ((f'echo Fetching; "{shutil.which("node")}" "$@" 3>&-', 0, ""),
                                    ("echo No version is set >&2; exit 126", 3, "No version is set"),
                                    ("echo hello", 3, "printed 'hello', and not the path of Node.js")):
            done = netplay(f"--game {self.hovercraft} --duration 1s --repeat 2", PATH=launcher("node", script))
            self.assertEqual(done.returncode, code, done.stderr)
            self.assertIn(words, done.stderr)

    def test_the_real_node_is_started_only_once(self) -> None:
        Path("count.cjs").write_text('require("node:fs").appendFileSync("starts.txt", "start\\n");')
        done = netplay(f"--game {self.hovercraft} --duration 1s", NODE_OPTIONS="--require ./count.cjs",
                       PATH=str(Path(subprocess.getoutput("node -p process.execPath")).parent))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(Path("starts.txt").read_text(), "start\n")

    def test_an_async_method_is_refused(self) -> None:
        Path("gallery/waits.js").write_text(
            'import Gallery from "./dist/gallery.js"; export default class extends Gallery { async step() {} }')
        self.expect(3, "--game gallery/waits.js", "step cannot be async")

    def test_commonjs_plays(self) -> None:
        Path("gallery/plain.cjs").write_text(
            'const { Game, float } = require("@netplay/game");\n'
            "exports.default = class extends Game {\n"
            '  input = { go: float(0, 1, 1) }; player = { x: float(0, 999, 0.01, { name: "position_x" }) };\n'
            "  applyInput(player, input) { player.x += input.go / 10; }\n"
            "};\n")
        self.expect(0, "--game gallery/plain.cjs --duration 5s --expect 'remote_error.count > 0'")


if __name__ == "__main__":
    unittest.main()
