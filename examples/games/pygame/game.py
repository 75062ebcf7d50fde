"""Red Canyon: dodge the meteors and set down on the canyon's floor. It needs pygame-ce.

Up fires the engine, Left and Right turn, and R starts again. Units are pixels and seconds.
"""

from functools import cache
from itertools import count
from math import cos, degrees, hypot, pi, sin
from random import choice, randint, uniform
from types import SimpleNamespace as Thing

import pygame
from pygame import Color, Surface, draw
from pygame.math import clamp
from pygame.transform import rotozoom, smoothscale

METEOR_SPEED = 120
METEOR_GAP = 0.8
LANDING_SCORE = 500
LIVES = 3
GRAVITY, THRUST, TURN, BURN = 44, 115, 2.2, 7
SAFE_SPEED, SAFE_TILT = 40, 0.22
SKY = ["#16263f", "#3d566e", "#b08a7c", "#f3b482", "#ffdca8"]
CLIFFS = ["#dd9a72", "#c0704f", "#94452f", "#4f1f1c"]
FIRE, PLUME, DUST = ("#fff0b8", "#ffb347", "#ff6a2b"), ("#e4fbff", "#7fdcff"), ("#ffd9b0",)
BEACON, INK, TRIM = "#8dffc0", "#fff4e4", "#e8452c"

W, H, STEP, PAD, LEGS, HULL = 960, 540, 8, 56, 30, 16


class Game:
    def __init__(self):
        self.pad = Thing(x=randint(400, 560), y=474)
        self.ground = canyon(self.pad.x, 110, self.pad.y + 9, 205)
        self.backdrop = paint_backdrop(self.ground, self.pad)
        self.meteors, self.particles, self.ids = [], [], count()
        self.lives, self.score, self.fuel = LIVES, 0, 100.0
        self.outcome = self.reason = self.event = None
        self.time = self.timer = self.next_meteor = 0.0
        self.launch()

    def launch(self):
        self.ship = Thing(x=uniform(220, 280), y=90.0, vx=36.0, vy=0.0, angle=0.0, flame=0.0)
        self.alive = True

    def ground_at(self, x):
        return self.ground[int(clamp(x, 0, W) / STEP + 0.5)]

    def emit(self, number, x, y, speed, life, size, colours, heading=0, spread=pi, weight=0):
        for _ in range(number):
            way, pace = heading + uniform(-spread, spread), speed * uniform(0.25, 1)
            look = puffs(choice(colours), size)
            motion = {"x": x, "y": y, "vx": sin(way) * pace, "vy": -cos(way) * pace}
            self.particles.append(Thing(**motion, weight=weight, age=0, life=life, look=look))

    def lose_life(self, cause):
        self.emit(20, self.ship.x, self.ship.y, 70, 1.2, 30, FIRE)
        self.emit(40, self.ship.x, self.ship.y, 230, 1.8, 4, FIRE, weight=90)
        self.alive, self.timer, self.event, self.lives = False, 1.3, "life_lost", self.lives - 1
        if not self.lives:
            self.outcome, self.reason = "CRASHED", cause

    def fly(self, dt, keys):
        ship, burning = self.ship, keys[pygame.K_UP] and self.fuel > 0
        turn = keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]
        ship.angle = clamp(ship.angle + turn * TURN * dt, -1.5, 1.5)
        ship.vx += sin(ship.angle) * THRUST * burning * dt
        ship.vy += (GRAVITY - cos(ship.angle) * THRUST * burning) * dt
        ship.x, ship.y = ship.x + ship.vx * dt, ship.y + ship.vy * dt
        ship.flame += (burning - ship.flame) * 12 * dt
        over_pad = abs(ship.x - self.pad.x) < PAD - 14
        floor = self.pad.y if over_pad else self.ground_at(ship.x)
        if burning:
            self.fuel = max(0.0, self.fuel - BURN * dt)
            if floor - ship.y < 110:
                self.emit(1, ship.x, floor - 3, 210, 1.3, 20, DUST, choice((-1.42, 1.42)), 0.14)
        if any(hypot(m.x - ship.x, m.y - ship.y) < m.radius + HULL for m in self.meteors):
            self.lose_life("hit by a meteor")
        elif not (-40 < ship.x < W + 40 and ship.y > -120):
            self.lose_life("left the canyon")
        elif ship.y + LEGS < floor:
            return
        elif not over_pad:
            self.lose_life("hit the rocks")
        elif hypot(ship.vx, ship.vy) > SAFE_SPEED or abs(ship.angle) > SAFE_TILT:
            self.lose_life("landed too hard")
        else:
            self.score += LANDING_SCORE + round(self.fuel) * 5
            self.outcome, self.reason, self.event = "LANDED", "on the pad", "contact"
            ship.y, self.timer = float(floor - LEGS), 0

    def move_meteors(self, dt):
        if self.time > self.next_meteor and not self.outcome:
            self.next_meteor = self.time + METEOR_GAP * uniform(0.5, 1.5)
            size = {"radius": randint(6, 11), "pace": uniform(0.8, 1.3)}
            self.meteors.append(Thing(id=next(self.ids), x=uniform(200, W + 200), y=-30.0, **size))
        for meteor in list(self.meteors):
            meteor.x -= 0.5 * meteor.pace * METEOR_SPEED * dt
            meteor.y += meteor.pace * METEOR_SPEED * dt
            if meteor.y > self.ground_at(meteor.x):
                self.meteors.remove(meteor)
                self.emit(4, meteor.x, meteor.y, 40, 0.8, 22, FIRE, spread=1.2)
                self.emit(9, meteor.x, meteor.y, 150, 0.9, 3, FIRE, spread=1, weight=160)

    def update(self, dt, keys):
        self.event, self.time, self.timer = None, self.time + dt, self.timer - dt
        self.move_meteors(dt)
        if self.outcome == "LANDED":
            self.ship.angle *= 1 - 10 * dt
            self.ship.flame *= 1 - 10 * dt
            if self.timer <= 0:
                self.timer, colours = 0.3, (choice((BEACON, PLUME[1], FIRE[1])), INK)
                x, y = self.pad.x + uniform(-220, 220), uniform(170, 290)
                self.emit(60, x, y, 130, 1.4, 5, colours, weight=40)
        elif self.alive:
            self.fly(dt, keys)
        elif not self.outcome and self.timer <= 0:
            self.launch()
        for p in self.particles:
            p.vx, p.vy = p.vx * (1 - 1.2 * dt), p.vy + (p.weight - 1.2 * p.vy) * dt
            p.x, p.y, p.age = p.x + p.vx * dt, p.y + p.vy * dt, p.age + dt / p.life
        self.particles = [p for p in self.particles if p.age < 1]

    def sprites(self):
        """Yield each picture with the place of its centre."""
        for meteor in self.meteors:
            yield comet(meteor.radius), meteor.x + 25, meteor.y - 50
        for i in range(-2, 3):
            light = puffs(BEACON, 7)[int(3 + 3 * sin(self.time * 6 + abs(i)))]
            yield light, self.pad.x + i * 24, self.pad.y + 6
        for p in self.particles:
            yield p.look[int(p.age * len(p.look))], p.x, p.y
        if ship := self.alive and self.ship:
            room = self.ground_at(ship.x) - ship.y - 30
            flame = min(ship.flame * (44 + 6 * sin(self.time * 50)), room)
            yield rocket(round(degrees(ship.angle) / 2) * 2, int(flame / 8) * 8), ship.x, ship.y
        yield label("SCORE", 19, SKY[3]), 52, 28
        yield label(f"{self.score:05}", 42, INK), 68, 54
        yield gauges(round(self.fuel), self.lives), W - 116, 44
        if self.outcome:
            verdict = "TOUCHDOWN" if self.outcome == "LANDED" else "GAME OVER"
            yield label(f"{verdict}  ·  R TO FLY AGAIN", 20, INK), 136, H - 22
        elif self.time < 4:
            yield label("ARROW KEYS TO FLY", 20, INK), 100, H - 22


def canyon(centre, width, floor, depth):
    """Return the heights of a flat floor between terraced walls."""
    heights, (a, b) = [], (uniform(0, 7), uniform(0, 7))
    for x in range(0, W + 1, STEP):
        away = max(0, abs(x - centre) - width) / 330
        rise = min(1.05, away * (1 + 0.2 * sin(x / 90 + a)))
        terrace = rise + 0.06 * sin(rise * 17 + b) * min(1, rise * 9)
        heights.append(floor - depth * terrace + uniform(-2, 2) * min(1, away * 9))
    return heights


# Every picture is painted once, most at a larger size for smooth edges.


def gradient(colours, size):
    strip = Surface((1, len(colours)), pygame.SRCALPHA)
    for y, colour in enumerate(colours):
        strip.set_at((0, y), colour)
    return smoothscale(strip, size)


def glow(colour, radius, alpha):
    picture = Surface((2 * radius, 2 * radius), pygame.SRCALPHA)
    for r in range(radius, 0, -1):
        strength = int(alpha * min(1, 1.3 - 1.3 * (r - 0.5) / radius) ** 2)
        draw.circle(picture, (*Color(colour)[:3], strength), (radius, radius), r)
    return picture


def paint_backdrop(ground, pad):
    picture = Surface((W, H))
    picture.blit(gradient([*SKY, SKY[-1]], (W, H)))
    for _ in range(90):
        spot = randint(0, W - 1), randint(0, 130)
        picture.set_at(spot, picture.get_at(spot).lerp(INK, uniform(0.2, 1) * (1 - spot[1] / 140)))
    picture.blit(glow("#dff3ff", 170, 150), (pad.x - 80, 105))
    draw.aacircle(picture, "#f8fdff", (pad.x + 90, 275), 21)
    far = [canyon(pad.x + uniform(-70, 90), 20 + 22 * i, 378 + 34 * i, 150) for i in range(3)]
    for colour, heights in zip(map(Color, CLIFFS), [*far, ground], strict=True):
        haze = SKY[3] if heights is not ground else "#1c0b12"
        bands = [colour.lerp("black", uniform(0, 0.12)).lerp(haze, i / 130) for i in range(70)]
        rock, top = gradient(bands, (STEP, 330)), H - 330
        outline = [(i * STEP, y) for i, y in enumerate(heights)]
        for x in range(W):
            i, part = divmod(x, STEP)
            y = int(heights[i] + (heights[i + 1] - heights[i]) * part / STEP) + 1
            picture.blit(rock, (x, y), (0, y - top, 1, H))
        draw.aalines(picture, colour.lerp(SKY[4], 0.5), False, outline)
    for _ in range(45):
        x, size = randint(0, W), uniform(2, 8)
        y = ground[x // STEP] + uniform(22, 170)
        boulder = [(-1.5, 0), (-0.9, -0.9), (0.3, -1.2), (1.1, -0.7), (1.5, 0)]
        corners = [(x + a * size, y + b * size) for a, b in boulder]
        draw.polygon(picture, "#260d11", corners)
        draw.aalines(picture, "#7a3626", False, corners[1:4] if x < pad.x else corners[:3])
    beam = gradient([(*Color(BEACON)[:3], alpha) for alpha in (0, 20, 100)], (2 * PAD, 80))
    picture.blit(beam, (pad.x - PAD, pad.y - 80))
    draw.rect(picture, "#2a2733", (pad.x - PAD - 4, pad.y, 2 * PAD + 8, 13), border_radius=3)
    picture.fill(BEACON, (pad.x - PAD, pad.y, 2 * PAD, 2))
    return picture


@cache
def puffs(colour, size):
    """A particle at each stage of its life. Smoke swells, and a spark does not."""
    if size > 8:
        return [glow(colour, int(size * (0.5 + i / 14)), 150 - i * 12) for i in range(12)]
    return [glow(colour, size, min(255, 420 - i * 35)) for i in range(12)]


@cache
def comet(radius):
    picture = Surface((200, 300), pygame.SRCALPHA)
    for i in range(100, -1, -1):
        colour = Color(FIRE[0]).lerp(FIRE[2], min(1, i / 45))
        colour.a = int(255 * (1 - i / 100) ** 1.6)
        draw.circle(picture, colour, (50 + i * 1.2, 250 - i * 2.4), radius * (2.3 - i / 55))
    picture.blit(glow(FIRE[1], radius * 4, 190), (50 - radius * 4, 250 - radius * 4))
    draw.circle(picture, FIRE[0], (50, 250), radius * 2.1)
    draw.circle(picture, "#5a241c", (51, 248), radius * 1.7)
    draw.circle(picture, "#8a3c24", (48, 252), radius * 0.7)
    return smoothscale(picture, (100, 150))


@cache
def upright_rocket(flame):
    picture = Surface((112, 320), pygame.SRCALPHA)

    def part(colour, half, sides=(1, -1)):
        right, left = ([(56 + 2 * x * side, 160 + 2 * y) for x, y in half] for side in sides)
        draw.polygon(picture, colour, right + left[::-1])

    if flame > 0:
        picture.blit(glow(PLUME[1], 56, 90 + flame * 3), (0, 170))
        part(PLUME[1], [(5, 22), (7, 24 + flame / 4), (0, 26 + flame)])
        part(PLUME[0], [(4, 22), (4, 24 + flame / 4), (0, 24 + flame * 0.6)])
    part(TRIM, [(9, 0), (20, 16), (22, 30), (19, 30), (15, 20), (7, 17)])
    part("#39323f", [(5, 17), (7, 24)])
    hull = [(12 * max(0, 1 - (y / 35) ** 2) ** 0.9, y) for y in range(-35, 20)]
    part("#c4b4b4", hull)
    part(INK, hull, (0.4, -1))
    part(TRIM, hull[:13])
    part(TRIM, hull[44:47])
    for colour, radius in (("#39323f", 13), (PLUME[1], 9), (INK, 3)):
        draw.circle(picture, colour, (56, 144), radius)
    return smoothscale(picture, (56, 160))


@cache
def rocket(angle, flame):
    return rotozoom(upright_rocket(flame), -angle, 1)


@cache
def label(words, size, colour):
    return pygame.font.Font(None, size).render(words, True, colour)


@cache
def gauges(fuel, lives):
    picture = Surface((180, 48), pygame.SRCALPHA)
    picture.blits([(label("FUEL", 19, SKY[3]), (0, 2)), (label("LIVES", 19, SKY[3]), (0, 28))])
    draw.rect(picture, "#ffffff30", (52, 4, 125, 8), border_radius=4)
    draw.rect(picture, BEACON if fuel > 25 else TRIM, (52, 4, fuel * 1.25, 8), border_radius=4)
    for i in range(lives):
        picture.blit(smoothscale(upright_rocket(0), (20, 58)), (49 + i * 22, 5))
    return picture


def lander_state():
    """All that lander needs."""
    ship = {name: getattr(game.ship, name) for name in ("x", "y", "vx", "vy", "angle")}
    names = ("fuel", "lives", "score", "event", "outcome", "reason")
    meteors = [{"id": m.id, "x": m.x, "y": m.y, "radius": m.radius} for m in game.meteors]
    rest = {name: getattr(game, name) for name in names}
    return {**ship, **rest, "pad": vars(game.pad), "meteors": meteors}


pygame.init()
pygame.display.set_caption("Red Canyon")
screen, clock = pygame.display.set_mode((W, H)), pygame.time.Clock()
game, drawn = Game(), [screen.get_rect()]
while True:
    dt = min(clock.tick(60) / 1000, 0.05)
    for event in pygame.event.get():
        if event.type == pygame.QUIT:
            raise SystemExit
        if event.type == pygame.KEYDOWN and event.key == pygame.K_r:
            game, drawn = Game(), [screen.get_rect()]
    game.update(dt, pygame.key.get_pressed())
    screen.blits([(game.backdrop, area, area) for area in drawn])  # only what was drawn over
    drawn = screen.blits([(each, each.get_rect(center=(x, y))) for each, x, y in game.sprites()])
    pygame.display.flip()
