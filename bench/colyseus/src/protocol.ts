// What the server and its clients agree on.
import { type FieldBuilder, type Schema, t } from "@colyseus/schema";
import { TAU } from "./workload.js";

// The first byte of a Colyseus frame.
export const ROOM_STATE = 14;
export const ROOM_STATE_PATCH = 15;
export const ROOM_DATA_BYTES = 17;

/** An entity's replicated fields. On a client, those that its player may not see are undefined. */
export interface Fields {
  x?: number;
  y?: number;
  heading?: number;
  health?: number;
  team?: number;
  ammo?: number;
}

export type Entity = Schema & Fields;

/** How positions and headings are stored. */
export interface Variant {
  /** Returns the type of a field whose values, before quantising, lie between 0 and `most`. */
  field(most: number): FieldBuilder<number>;
  position(value: number): number;
  angle(value: number): number;
}

// t.quantized and t.angle put the same bytes on the wire as uint16 but quantise again for every view.
export const VARIANTS: Record<string, Variant> = {
  float: { field: () => t.float32(), position: Math.fround, angle: Math.fround },
  quantised: {
    field: (most) => (most * 100 < 2 ** 16 ? t.uint16() : t.uint32()),
    position: (v) => Math.round(v * 100),
    angle: (v) => Math.round((v / TAU) * 1024) & 1023,
  },
};
