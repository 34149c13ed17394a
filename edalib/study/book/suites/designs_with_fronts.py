"""Engineering designs with several objectives, in the form of Tanabe and Ishibuchi (2020).

Each function takes a (size, n) array. Where the design has constraints, their total violation is
the last objective.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from edalib.population import Array

ROOT_2 = np.sqrt(2)


def _violation(*margins: Array) -> Array:
    return np.maximum(-np.array(margins), 0).sum(axis=0)


def four_bar_truss(points: Array) -> Array:
    """RE21: the volume and the displacement of a joint, from four cross sections."""
    a, b, c, d = points.T
    volume = 200 * (2 * a + ROOT_2 * b + np.sqrt(c) + d)
    return np.column_stack([volume, 0.02 * (1 / a + ROOT_2 / b - ROOT_2 / c + 1 / d)])


def pressure_vessel(points: Array) -> Array:
    """RE23: the cost of a tank whose plates come in sixteenths of an inch."""
    shell, head = points[:, :2].T.round() / 16
    radius, length = points[:, 2:].T
    cost = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    cost += shell**2 * (3.1661 * length + 19.84 * radius)
    volume = np.pi * radius**2 * (length + 4 * radius / 3)
    margins = shell - 0.0193 * radius, head - 0.00954 * radius, volume - 1_296_000
    return np.column_stack([cost, _violation(*margins)])


def hatch_cover(points: Array) -> Array:
    """RE24: the weight, from the flange's thickness and the beam's height."""
    flange, height = points.T
    bending = 4500 / (flange * height)
    deflection = 56.2 / (70 * flange * height**2)
    loads = bending / 700, 4 / height, deflection / 1.5, bending / (7000 * flange**2)
    return np.column_stack([flange + 120 * height, _violation(*(1 - load for load in loads))])


def two_bar_truss(points: Array) -> Array:
    """RE31: the volume and the stress in the longer bar."""
    first, second, height = points.T
    longer = np.hypot(4, height)
    shorter = np.hypot(1, height)
    volume = first * longer + second * shorter
    stress = 20 * longer / (first * height)
    margins = 0.1 - volume, 1e5 - stress, 1e5 - 80 * shorter / (second * height)
    return np.column_stack([volume, stress, _violation(*margins)])


def welded_beam(points: Array) -> Array:
    """RE32: the cost and the deflection of a beam of 14 inches that carries 6,000 pounds."""
    weld, length, height, width = points.T
    cost = 1.10471 * weld**2 * length + 0.04811 * height * width * (14 + length)
    deflection = 4 * 6000 * 14**3 / (30e6 * width * height**3)
    radius = np.hypot(length, weld + height) / 2
    inertia = 2 * ROOT_2 * weld * length * (length**2 / 12 + (weld + height) ** 2 / 4)
    direct = 6000 / (ROOT_2 * weld * length)
    torsion = 6000 * (14 + length / 2) * radius / inertia
    shear = np.sqrt(direct**2 + direct * torsion * length / radius + torsion**2)
    bending = 6 * 6000 * 14 / (width * height**2)
    buckling = 4.013 * 5e6 * height * width**3 / 14**2 * (1 - height / 28 * np.sqrt(30 / 48))
    margins = 13_600 - shear, 30_000 - bending, width - weld, buckling - 6000
    return np.column_stack([cost, deflection, _violation(*margins)])


def disc_brake(points: Array) -> Array:
    """RE33: the mass and the stopping time."""
    inner, outer, force, surfaces = points.T
    squares = outer**2 - inner**2
    cubes = outer**3 - inner**3
    torque = force * surfaces * cubes / squares
    violation = _violation(
        outer - inner - 20,
        0.4 - force / (3.14 * squares),
        1 - 2.22e-3 * force * cubes / squares**2,
        2.66e-2 * torque - 900,
    )
    return np.column_stack([4.9e-5 * squares * (surfaces - 1), 9.82e6 / torque, violation])


def crashworthiness(points: Array) -> Array:
    """RE34: a car's mass, its acceleration in a crash and the intrusion, from five thicknesses."""
    a, b, c, d, e = points.T
    mass = 1640.2823 + points @ [2.3573285, 2.3220035, 4.5688768, 7.7213633, 4.4559504]
    acceleration = 6.5856 + points @ [1.15, -1.0427, 0.9738, 0.8364, 0]
    acceleration += a * (0.0861 * e - 0.3695 * d - 0.1106 * a) - 0.3437 * c**2
    acceleration += d * (0.3628 * b + 0.1764 * d)
    intrusion = -0.0551 + points @ [0.0181, 0.1024, 0.0421, 0, 0] + 0.0109 * d**2
    intrusion += b * (0.024 * c - 0.0073 * a - 0.0118 * d - 0.0241 * b)
    intrusion -= c * (0.0204 * d + 0.008 * e)
    return np.column_stack([mass, acceleration, intrusion])


def rocket_injector(points: Array) -> Array:
    """RE37: response surfaces of two temperatures and the length of combustion."""
    a, b, c, d = points.T
    terms = [a**0, a, b, c, d, a * a, a * b, b * b, a * c, b * c, c * c, a * d, b * d, c * d, d * d]
    face = [
        692,
        477,
        -687,
        -80,
        -65,
        -167,
        -12.9,
        79.6,
        -63.4,
        -25.7,
        87.7,
        -52.1,
        1.56,
        1.98,
        18.4,
    ]
    length = [153, -322, 396, 424, 22.6, 175, 18.5, -70.1, -251, 179, 15, 13.4, 29.6, 75.2, 19.2]
    tip = [370, -205, 30.7, 108, 1019, -135, 14.1, 99.8, 208, -30.1, -226, 353, 0, -49.7, -423]
    values = np.transpose(terms) @ np.transpose([face, length, tip])
    values[:, 2] += a * (a * (202 * b - 281 * c) - 342 * b * b - 184 * d * d - 281 * b * c)
    values[:, 2] += b * c * (281 * c - 245 * b)
    return values / 1000


# For each design: its bounds, and the best and the worst of each objective on its front.
DESIGNS: dict[Callable[[Array], Array], tuple[Any, Any, list[float], list[float]]] = {
    four_bar_truss: ([1, ROOT_2, ROOT_2, 1], 3, [1237.84, 0.00276], [2886.37, 0.04]),
    pressure_vessel: ([1, 1, 10, 10], [100, 100, 200, 240], [15.9, 0], [5852.06, 1288670]),
    hatch_cover: (0.5, [4, 50], [60.5, 0], [481.608, 44.282]),
    two_bar_truss: ([1e-5, 1e-5, 1], [100, 100, 3], [0, 0.333, 0], [500, 8246211, 19359920]),
    welded_beam: (
        [0.125, 0.1, 0.1, 0.125],
        [5, 10, 10, 5],
        [0.0102, 0.000439, 0],
        [37.783, 17561.6, 425062977],
    ),
    disc_brake: ([55, 75, 1000, 11], [80, 110, 3000, 20], [-0.7215, 1.139, 0], [5.307, 3.128, 25]),
    crashworthiness: ([1] * 5, 3, [1661.708, 6.1428, 0.0394], [1695.2, 10.7454, 0.264]),
    rocket_injector: ([0] * 4, 1, [0.00889, 0.00488, -0.4315], [0.9895, 0.9566, 0.9875]),
}
