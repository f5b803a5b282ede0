// Rings of light that swell on the beat. Drag to move them.

uniform float speed = 0.4; // 0..2
uniform float rings = 9.0; // 2..30
uniform vec3 tint = vec3(0.2, 0.55, 1.0);

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 centre = iMouse.x > 0.0 ? iMouse.xy : iResolution.xy / 2.0;
    vec2 p = (fragCoord - centre) / iResolution.y;
    float t = iTime * speed;
    float radius = length(p), angle = atan(p.y, p.x);
    radius += 0.09 * radius * sin(5.0 * angle + 6.0 * radius - 2.0 * t);
    float phase = rings * radius - t;
    float line = 0.035 / (0.02 + abs(fract(phase) - 0.5));
    float swell = 1.0 + 0.3 * exp(-4.0 * fract(iBeat));
    vec3 hue = mix(tint, tint.bgr, 0.5 + 0.5 * sin(2.0 * angle + 4.0 * radius + t));
    vec3 light = 2.4 * hue * line * swell * exp(-2.2 * radius);
    fragColor = vec4(1.0 - exp(-light), 1.0);
}
