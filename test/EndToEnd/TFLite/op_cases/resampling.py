"""Resizes, and moves between an image's space and its depth or batch."""

import math

from support.tflite_writer import schema
from TFLite.op_cases.cases import generates, ints


@generates("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", count=12)
def resize(c):
    image = c.image()
    size = c.choice([[2 * image[1], 2 * image[2]], [c.randint(1, 24), c.randint(1, 24)]])
    modes = [(False, False), (True, False), (False, True)]
    if c.op == "RESIZE_BILINEAR":
        table = schema.ResizeBilinearOptionsT
    else:
        table = schema.ResizeNearestNeighborOptionsT
    corners, centres = c.choice(modes)
    c.add([c.input(image), ints(size)], table(alignCorners=corners, halfPixelCenters=centres))


@generates("DEPTH_TO_SPACE")
def depth_to_space(c):
    image, block = c.image(), c.randint(1, 3)
    image[3] *= block * block
    c.add([c.input(image)], schema.DepthToSpaceOptionsT(block))


@generates("SPACE_TO_DEPTH")
def space_to_depth(c):
    image, block = c.image(), c.randint(1, 3)
    image[1:3] = image[1] * block, image[2] * block
    c.add([c.input(image)], schema.SpaceToDepthOptionsT(block))


@generates("SPACE_TO_BATCH_ND")
def space_to_batch(c):
    shape = c.shape(min_rank=3)
    blocks = [c.randint(1, 3) for _ in shape[1:-1]]
    amounts = []
    for size, block in zip(shape[1:-1], blocks, strict=True):
        before = c.randint(0, 3)
        amounts.append([before, -(size + before) % block])
    c.add([c.input(shape), ints(blocks), ints(amounts)])


@generates("BATCH_TO_SPACE_ND")
def batch_to_space(c):
    shape = c.shape(min_rank=3)
    blocks = [c.randint(1, 3) for _ in shape[1:-1]]
    shape[0] *= math.prod(blocks)
    crops = [
        [c.randint(0, (size * block - 1) // 2) for _ in range(2)]
        for size, block in zip(shape[1:-1], blocks, strict=True)
    ]
    c.add([c.input(shape), ints(blocks), ints(crops)])
