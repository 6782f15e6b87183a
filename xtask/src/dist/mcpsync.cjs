#!/usr/bin/env node
// Starts the program from the package that npm has installed for this system.

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

/** @returns {string} */
function findProgram() {
	const name = `mcpsync-${process.platform}-${process.arch}`;
	const suffix = process.platform === "win32" ? ".exe" : "";
	try {
		return require.resolve(`${name}/mcpsync${suffix}`);
	} catch {
		console.error(
			`mcpsync: the package ${name} is not installed; install it too, or build mcpsync with Cargo`,
		);
		process.exit(1);
	}
}

const program = findProgram();
const args = process.argv.slice(2);

// Where Node can become the program, it takes no memory while a server runs.
if (process.execve && process.platform !== "win32") {
	process.execve(program, [program, ...args], process.env);
}

const child = spawn(program, args, { stdio: "inherit" });
/** @type {NodeJS.Signals[]} */
const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
for (const signal of signals) {
	process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => {
	console.error(`mcpsync: cannot start ${program}: ${error.message}`);
	process.exit(1);
});
child.on("exit", (code, signal) => {
	process.exit(signal ? 128 + constants.signals[signal] : code);
});
