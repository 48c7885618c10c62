import { type ArraySchema, type FieldBuilder, type Schema, StateView, schema, t } from "@colyseus/schema";
import { Grid } from "./grid.js";
import type { Entity, Variant } from "./protocol.js";
import { TAU, type World } from "./workload.js";

const OWNER = 1; // view tag; group 1 is the default tag, which is the cheaper one to test

interface Player {
  pawn: number;
  /** Undefined where group 1 is always on. */
  view: StateView | undefined;
  /** The first `count` elements are the entities with group 1 on. */
  on: Int32Array;
  count: number;
}

/** The replicated state and each player's view of it. */
export class Game {
  private readonly Entity: new () => Entity;
  readonly state: Schema & { entities: ArraySchema<Entity> };
  readonly world: World;
  private readonly variant: Variant;
  readonly players: Player[];
  /** The same objects as state.entities, without its Proxy. */
  readonly entities: Entity[];
  private readonly grid: Grid;
  private found: Int32Array;
  private readonly wasOn: Uint8Array;

  constructor(world: World, variant: Variant) {
    const { entities, side, byRange } = world.scenario;
    const group1 = (field: FieldBuilder<number>) => (byRange ? field.view() : field);
    this.Entity = schema(
      {
        x: group1(variant.field(side)),
        y: group1(variant.field(side)),
        heading: group1(variant.field(TAU)),
        health: t.uint8(),
        team: t.uint8(),
        // Where group 1 is always on, Ammo goes by message: with no views, one patch serves every player.
        ...(byRange && { ammo: t.uint16().view(OWNER) }),
      },
      "Entity",
    );
    this.state = new (schema({ entities: t.array(this.Entity) }, "State"))();
    this.world = world;
    this.variant = variant;
    this.players = [];
    this.entities = [];
    this.grid = new Grid(world);
    this.grid.rebuild();
    this.found = new Int32Array(entities);
    this.wasOn = new Uint8Array(entities);
    for (let i = 0; i < entities; i++) this.spawn(i);
  }

  private spawn(i: number): void {
    const { world } = this;
    const entity = new this.Entity();
    this.entities[i] = entity;
    this.move(i);
    entity.health = world.health[i];
    entity.team = world.team[i];
    if (world.scenario.byRange) entity.ammo = world.ammo[i];
    this.state.entities[i] = entity;
  }

  private move(i: number): void {
    const { world, variant } = this;
    const entity = this.entities[i];
    entity.x = variant.position(world.x[i]);
    entity.y = variant.position(world.y[i]);
    entity.heading = variant.angle(world.heading[i]);
  }

  write(): void {
    const { world, entities } = this;
    for (const i of world.respawned) this.spawn(i);
    for (const i of world.moved) this.move(i);
    for (const i of world.healthSet) entities[i].health = world.health[i];
    if (world.scenario.byRange) for (const i of world.ammoSet) entities[i].ammo = world.ammo[i];
  }

  addPlayer(pawn: number, owns: boolean): Player {
    const player: Player = { pawn, view: undefined, on: new Int32Array(this.entities.length), count: 0 };
    if (this.world.scenario.byRange) {
      player.view = new StateView();
      if (owns) player.view.add(this.entities[pawn], OWNER);
      this.updateView(player);
    }
    this.players.push(player);
    return player;
  }

  /** Returns the mean number of entities with group 1 on. */
  updateViews(): number {
    if (!this.world.scenario.byRange) return this.entities.length;
    this.grid.rebuild();
    let sum = 0;
    for (const player of this.players) sum += this.updateView(player);
    return sum / this.players.length;
  }

  private updateView(player: Player): number {
    const { world, entities, found, wasOn } = this;
    const { pawn, view, on, count } = player;
    if (!view) return entities.length;
    const n = this.grid.query(world.x[pawn], world.y[pawn], found);
    for (let k = 0; k < count; k++) wasOn[on[k]] = 1;
    for (const i of world.respawned) wasOn[i] = 0; // a new entity is in no view yet
    for (let k = 0; k < n; k++) {
      if (wasOn[found[k]]) wasOn[found[k]] = 0;
      else view.add(entities[found[k]]);
    }
    for (let k = 0; k < count; k++) {
      if (!wasOn[on[k]]) continue;
      wasOn[on[k]] = 0;
      view.remove(entities[on[k]]);
    }
    player.on = found;
    this.found = on;
    player.count = n;
    return n;
  }
}
