"""From pixels to superpixels and a graph, one block at a time."""

import hashlib
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..contours.look import reach_of
from ..contours.maps import Maps
from ..graph import seams, seeds, superpixels
from ..graph.block import BlockGraph
from ..graph.patch import means, weigh
from ..images import boxes
from ..planning import needs
from ..runtime.arrays import Array, Box
from ..runtime.threads import in_threads
from ..store.store import Store
from .frame_plan import FramePlan

FOREGROUND = 0.5  # the probability above which a pixel may belong to an object
MARGIN = 0.5  # diameters around a block, so that superpixels on its seams come out as in the whole


class Block(NamedTuple):
    nodes: Array
    boundary: Array  # NaN outside the mask
    graph: BlockGraph


class GraphSize(NamedTuple):
    nodes: int
    edges: int


def build(frame: FramePlan, store: Store) -> list[GraphSize]:
    """Put all blocks of a frame in the store."""
    numbers = range(len(frame.plan.blocks))
    if len(numbers) == 1:  # its own stages are shown, and use all cores
        return [_store_block(frame, store, 0)]
    work = partial(_store_block, frame.holding(None), store)
    return store.each("Segmenting tiles", work, numbers, needs.for_block(frame.plan))


def _store_block(frame: FramePlan, store: Store, number: int) -> GraphSize:
    core = frame.plan.blocks[number]
    frame = frame.for_block(_context(frame, core))
    if store.claim(frame.time, number, partial(_key, frame, core)):
        block = build_block(frame, core)
        store.save_pixels(frame.time, core, block.nodes, block.boundary)
        store.save_graph(frame.time, number, block.graph)
        graph = block.graph.patch.graph
    else:
        graph = store.load_graph(frame.time, number).patch.graph
    return GraphSize(graph.n_nodes, len(graph.edges))


def _context(frame: FramePlan, core: Box) -> Box:
    """The pixels that a block's graph depends on."""
    size = frame.plan.size
    distance = MARGIN * size + reach_of(frame.plan.model.detector, frame.frame, size, core)
    return frame.frame.around(core, distance)


def _key(frame: FramePlan, core: Box) -> str:
    """Changes with anything that the block depends on."""
    box = _context(frame, core)
    about = (frame.plan.key, frame.cue, frame.frame.field, core)
    digest = hashlib.sha256(repr(about).encode())
    if frame.is_blank:
        return digest.hexdigest()
    arrays = {"pixels": frame.frame.read(box), "outside": frame.outside(box)}
    for guide in filter(None, (frame.guides.superpixels, frame.guides.marks)):
        arrays[guide.name] = guide.read(frame.time, box)
    for name, array in arrays.items():
        if array is not None:
            digest.update(name.encode())
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def build_block(frame: FramePlan, core: Box) -> Block:
    outer = frame.frame.around(core, MARGIN * frame.plan.size)
    maps = frame.maps(outer)
    nodes = _superpixels(frame, maps, outer)
    marks = None
    if frame.guides.marks:
        marks = frame.guides.marks.ids(frame.time, outer)
        marks[np.isnan(maps.boundary)] = 0
        nodes = seeds.plant(nodes, marks, maps.boundary)

    faces = {}
    inner = boxes.relative(core, outer)
    if outer != core:
        if maps.colours is not None:  # a superpixel that a seam cuts keeps its whole colour
            colours = means(nodes, maps.colours).astype(np.float32)
            maps = maps._replace(colours=colours.take(nodes, 1))
        pieces = superpixels.pieces(nodes[inner])
        faces = seams.faces(pieces, nodes, maps.boundary, inner)
        nodes = pieces
        maps = maps.cropped(inner)

    patch = weigh(nodes, maps, frame.frame.steps, core, frame.frame.field)
    if marks is not None:
        patch = replace(patch, seeds=seeds.of_nodes(nodes, marks[inner]))
    values = None
    if frame.plan.settings.solver == "expansion":
        channels = frame.frame.read(core) if maps.colours is None else maps.colours
        values = means(nodes, channels).T
    return Block(nodes, maps.boundary, BlockGraph(patch, faces, values))


def _superpixels(frame: FramePlan, maps: Maps, box: Box) -> Array:
    """Also marks in ``maps`` what is outside."""
    outside = frame.outside(box)
    given = frame.guides.superpixels.ids(frame.time, box) if frame.guides.superpixels else None
    if given is not None:
        outside = (given == 0) if outside is None else outside | (given == 0)
    relief = maps.relief
    if outside is not None:
        maps.boundary[outside] = np.nan
        relief[outside] = np.nan
    if given is not None:
        return superpixels.pieces(np.where(np.isnan(relief), 0, given))
    if frame.plan.content in ("objects", "cells") and maps.foreground is not None:
        relief = _on_foreground(relief, maps.foreground)
    if not frame.plan.settings.superpixels:
        return superpixels.single_pixels(~np.isnan(relief))
    return superpixels.basins(relief, frame.frame.steps)


def _on_foreground(relief: Array, foreground: Array) -> Array:
    """NaN elsewhere."""
    kept = np.empty_like(relief)

    def keep(slab: Box) -> None:
        kept[slab] = np.where(foreground[slab] > FOREGROUND, relief[slab], np.float32(np.nan))

    in_threads(superpixels.STAGE, keep, boxes.slabs(relief.shape))
    return kept
