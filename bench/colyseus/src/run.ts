// Runs one scenario of docs/benchmarks.md on @colyseus/schema, without sockets, and prints one JSON line.
import { createRequire } from "node:module";
import { Client } from "./client.js";
import { failOnWarnings, parseArguments } from "./program.js";
import { Server } from "./server.js";
import { MEASURED_TICKS, WARMUP_TICKS, World } from "./workload.js";

type Sample = Record<"tick" | "cpu" | "write" | "visibility" | "encode" | "bytes" | "visible", number>;

failOnWarnings();
const { scenarioName, variantName, scenario, variant, seed } = parseArguments(process.argv.slice(2));

// The server runs first and three players' frames are kept, so that decoding does not disturb its timing.
const world = new World(scenario, seed);
const server = new Server(world, variant);
const watched = [...new Set([0, scenario.players >> 1, scenario.players - 1])];
const logs: Uint8Array[][][] = []; // by pawn: the frames of the join, then those of each tick
for (let pawn = 0; pawn < scenario.players; pawn++) {
  if (watched.includes(pawn)) logs[pawn] = [server.join(pawn, true)];
  else server.game.addPlayer(pawn, true);
}

const samples: Sample[] = [];
for (let tick = -WARMUP_TICKS; tick < MEASURED_TICKS; tick++) {
  world.step();
  let bytes = 0;
  const kept: [pawn: number, frame: Uint8Array][] = [];
  const cpu0 = process.cpuUsage();
  const t0 = performance.now();
  server.game.write();
  const t1 = performance.now();
  const visible = server.game.updateViews();
  const t2 = performance.now();
  server.patch((pawn, frame) => {
    bytes += frame.length;
    if (logs[pawn]) kept.push([pawn, frame]);
  });
  const t3 = performance.now();
  const { user, system } = process.cpuUsage(cpu0);
  for (const pawn of watched) logs[pawn].push(kept.filter(([p]) => p === pawn).map(([, frame]) => frame.slice()));
  if (tick < 0) continue;
  samples.push({
    tick: t3 - t0,
    cpu: (user + system) / 1000,
    write: t1 - t0,
    visibility: t2 - t1,
    encode: t3 - t2,
    bytes,
    visible,
  });
}

// One more player, who owns nothing and sees from pawn 0.
const joinFrames = server.join(0, false);

let decodeMs = 0;
for (const pawn of watched) {
  const [joined, ...ticks] = logs[pawn];
  const client = new Client(pawn, true, joined);
  const replay = new World(scenario, seed);
  ticks.forEach((frames, tick) => {
    replay.step();
    const t0 = performance.now();
    client.apply(frames);
    if (tick >= WARMUP_TICKS) decodeMs += performance.now() - t0;
    if (tick % 30 === 0) client.verify(replay, variant);
  });
  client.verify(world, variant, server.game.entities);
}
new Client(0, false, joinFrames).verify(world, variant, server.game.entities);

const round = (v: number, digits = 3) => Number(v.toFixed(digits));
const mean = (key: keyof Sample) => samples.reduce((sum, sample) => sum + sample[key], 0) / samples.length;
const sorted = samples.map((sample) => sample.tick).sort((a, b) => a - b);
console.log(
  JSON.stringify({
    system: "colyseus",
    version: createRequire(import.meta.url)("../node_modules/@colyseus/schema/package.json").version,
    scenario: scenarioName,
    variant: variantName,
    tick_ms: round(mean("tick")),
    tick_p99_ms: round(sorted[Math.ceil(0.99 * sorted.length) - 1]),
    tick_cpu_ms: round(mean("cpu")),
    write_ms: round(mean("write")),
    visibility_ms: round(mean("visibility")),
    encode_ms: round(mean("encode")),
    bytes_per_player_tick: round(mean("bytes") / scenario.players, 1),
    join_bytes: joinFrames.reduce((sum, frame) => sum + frame.length, 0),
    decode_us: round((1000 * decodeMs) / (watched.length * MEASURED_TICKS), 1),
    visible_mean: round(mean("visible"), 2),
  }),
);
