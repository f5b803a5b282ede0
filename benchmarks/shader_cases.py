"""Shaders written twice: in Python, and in GLSL with the same arithmetic."""

import math

import numpy as np

import sketchbook as sb
from sketchbook import vec2, vec3


def waves(x, y, t):
    far = math.hypot(x - 0.9, y - 0.5)
    v = math.sin(9 * x + t) + math.sin(11 * y - t) + math.sin(7 * (x - y)) + math.sin(14 * far - t)
    return 0.5 + 0.5 * np.sin(vec3(v, v + 2, v + 4))


def corner(cell):
    return sb.fract(math.sin(sb.dot(cell, vec2(41.3, 289.1))) * 4375.85)


def octaves(x, y, t):
    p, level, weight = vec2(4 * x + t, 4 * y), 0.0, 0.5
    for _ in range(5):
        cell, s = np.floor(p), sb.smoothstep(0, 1, sb.fract(p))
        upper = sb.mix(corner(cell), corner(cell + vec2(1, 0)), s.x)
        lower = sb.mix(corner(cell + vec2(0, 1)), corner(cell + 1), s.x)
        level += weight * sb.mix(upper, lower, s.y)
        p, weight = 2 * p, weight / 2
    return level, level * level, 1 - level


def spheres(x, y, t):
    ray, far = sb.normalize(vec3(x - 0.89, y - 0.5, 1)), 0.0
    for _ in range(48):
        gap = sb.length(sb.fract(vec3(0, 0, t) + ray * far) - 0.5) - 0.22
        if gap < 0.002 or far > 12:
            break
        far += gap
    return vec3(1, 0.8, 0.5) / (1 + 0.1 * far * far)


def julia(x, y, t):
    a, b, turns = (x - 0.89) * 2.2, (y - 0.5) * 2.2, 0
    while turns < 96 and a * a + b * b < 4:
        a, b, turns = a * a - b * b - 0.78, 2 * a * b + 0.14, turns + 1
    return turns / 96, turns / 48, turns / 24


def folds(x, y, t):
    p, light = vec2(x - 0.89, y - 0.5) * 2, vec3(0)
    for k in range(6):
        p = sb.rotate(abs(p) - 0.3, 0.6 + 0.1 * t) * 1.3
        ring = abs(math.sin(8 * sb.length(p) + t))
        light += sb.hsv(0.13 * k + 0.1 * t, 0.7) * (0.04 / (ring + 0.02)) ** 1.3
    return 1 - np.exp(-light)


def pillars(x, y, t):
    ray, far, glow = sb.normalize(vec3(x - 0.89, y - 0.4, 0.8)), 0.0, 0.0
    for _ in range(64):
        p = vec3(0, 0, t) + ray * far
        ground = 0.8 - p.y + 0.1 * math.sin(2 * p.x) * math.sin(2 * p.z)
        gap = min(ground, sb.length(p.xz % 3 - 1.5) - 0.3 - 0.05 * math.sin(6 * p.y))
        glow, far = glow + 0.01 / (1 + 30 * gap * gap), far + 0.8 * gap
        if gap < 0.003 or far > 20:
            break
    return vec3(1, 0.6, 0.3) * math.exp(-0.2 * far) + vec3(0.2, 0.3, 1) * glow


GLSL = {
    waves: """float v = sin(9.*x + t) + sin(11.*y - t) + sin(7.*(x - y))
        + sin(14.*length(vec2(x - .9, y - .5)) - t);
        c = .5 + .5*sin(vec3(v, v + 2., v + 4.));""",
    octaves: """vec2 p = vec2(4.*x + t, 4.*y); float level = 0., weight = .5;
        for (int k = 0; k < 5; k++) {
            vec2 cell = floor(p), s = smoothstep(0., 1., fract(p));
            float upper = mix(corner(cell), corner(cell + vec2(1, 0)), s.x);
            level += weight*mix(upper, mix(corner(cell + vec2(0, 1)), corner(cell + 1.), s.x), s.y);
            p *= 2.; weight /= 2.;
        }
        c = vec3(level, level*level, 1. - level);""",
    folds: """vec2 p = vec2(x - .89, y - .5)*2.; vec3 light = vec3(0);
        for (int k = 0; k < 6; k++) {
            p = turned(abs(p) - .3, .6 + .1*t)*1.3;
            float ring = abs(sin(8.*length(p) + t));
            light += hsv(.13*k + .1*t, .7, 1.)*pow(.04/(ring + .02), 1.3);
        }
        c = 1. - exp(-light);""",
    spheres: """vec3 ray = normalize(vec3(x - .89, y - .5, 1)); float far = 0.;
        for (int k = 0; k < 48; k++) {
            float gap = length(fract(vec3(0, 0, t) + ray*far) - .5) - .22;
            if (gap < .002 || far > 12.) break;
            far += gap;
        }
        c = vec3(1, .8, .5)/(1. + .1*far*far);""",
    julia: """float a = (x - .89)*2.2, b = (y - .5)*2.2; int turns = 0;
        while (turns < 96 && a*a + b*b < 4.) { float n = a*a - b*b - .78; b = 2.*a*b + .14; a = n; turns++; }
        c = turns/vec3(96, 48, 24);""",
    pillars: """vec3 ray = normalize(vec3(x - .89, y - .4, .8)); float far = 0., glow = 0.;
        for (int k = 0; k < 64; k++) {
            vec3 p = vec3(0, 0, t) + ray*far;
            float ground = .8 - p.y + .1*sin(2.*p.x)*sin(2.*p.z);
            float gap = min(ground, length(mod(p.xz, 3.) - 1.5) - .3 - .05*sin(6.*p.y));
            glow += .01/(1. + 30.*gap*gap); far += .8*gap;
            if (gap < .003 || far > 20.) break;
        }
        c = vec3(1, .6, .3)*exp(-.2*far) + vec3(.2, .3, 1)*glow;""",
}
CHAIN = """vec2 p = vec2(x - .8889, y - .5); float wedge = 6.2831853/6.;
    float angle = abs(fract(atan(p.y, p.x)/wedge + .5) - .5)*wedge;
    p = turned(length(p)*vec2(cos(angle), sin(angle)), -.01)/1.02;
    vec3 was = texture(last, p/vec2(1.7778, 1) + .5).rgb;
    float most = max(was.r, max(was.g, was.b)), spread = most - min(was.r, min(was.g, was.b));
    float rise = was.r == most ? was.g - was.b : was.g == most ? was.b - was.r : was.r - was.g;
    float start = was.r == most ? 0. : was.g == most ? 1./3. : 2./3.;
    c = .99*hsv(start + rise/(6.*spread + 1e-9) + .01, spread/(most + 1e-9), most);"""
PREAMBLE = """#version 330
uniform float t; uniform sampler2D last; out vec4 color;
float corner(vec2 cell) { return fract(sin(dot(cell, vec2(41.3, 289.1)))*4375.85); }
vec2 turned(vec2 p, float a) { return vec2(cos(a)*p.x - sin(a)*p.y, sin(a)*p.x + cos(a)*p.y); }
vec3 hsv(float h, float s, float v) {
    return v*(1. + s*(clamp(abs(fract(vec3(1, 2./3., 1./3.) + h)*6. - 3.) - 1., 0., 1.) - 1.));
}
void main() { float x = gl_FragCoord.x/1080., y = gl_FragCoord.y/1080.; vec3 c; BODY color = vec4(c, 1); }
"""
