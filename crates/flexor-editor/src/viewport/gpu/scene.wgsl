// The floor and the figure, as flexor-view draws them in software. Both write sRGB values.

struct View {
    to_clip: mat4x4f,
    to_camera: mat4x4f,
    // From the floor's X, height and Z to the scene.
    from_floor: mat4x4f,
    // The pool's middle (xy), its radius and the grid's spacing.
    pool: vec4f,
    // The shadow's corner (xy) and its size.
    shadow_square: vec4f,
    backdrop: vec4f,
    floor: vec4f,
    grid: vec4f,
    shadow: vec4f,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var repeating: sampler;
// Square roots of half the diffuse light (left) and of the sheen (right), by normal.
@group(0) @binding(2) var lighting: texture_2d<f32>;
// The shadow for the floor, and the base colour for a surface.
@group(1) @binding(0) var picture: texture_2d<f32>;

struct FloorPoint {
    @builtin(position) clip: vec4f,
    @location(0) place: vec2f,
}

@vertex
fn floor_vertex(@builtin(vertex_index) index: u32) -> FloorPoint {
    // One triangle around the pool.
    let angle = f32(index) * 2.0943951;
    let place = view.pool.xy + 2.0 * view.pool.z * vec2f(cos(angle), sin(angle));
    return FloorPoint(view.to_clip * view.from_floor * vec4f(place.x, 0.0, place.y, 1.0), place);
}

@fragment
fn floor_fragment(point: FloorPoint) -> @location(0) vec4f {
    let cell = point.place / view.pool.w;
    let across = dpdx(cell);
    let down = dpdy(cell);
    let footprint = max(sqrt(across * across + down * down), vec2f(1e-9));
    let lines = saturate(1.1 - abs(cell - round(cell)) / footprint) * saturate(1.0 - 4.0 * footprint);
    let lit = mix(view.floor, view.grid, max(lines.x, lines.y));
    let pool = smoothstep(0.0, 1.0, 1.0 - distance(point.place, view.pool.xy) / view.pool.z);
    let in_shadow = saturate((point.place - view.shadow_square.xy) / view.shadow_square.z);
    let darkness = textureSampleLevel(picture, repeating, in_shadow, 0.0).r;
    return mix(mix(view.backdrop, lit, pool), view.shadow, darkness);
}

struct SurfacePoint {
    @builtin(position) clip: vec4f,
    @location(0) seen: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) cutoff: f32,
}

@vertex
fn surface_vertex(
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) cutoff: f32,
) -> SurfacePoint {
    let point = vec4f(position, 1.0);
    let turned = view.to_camera * vec4f(normal, 0.0);
    return SurfacePoint(view.to_clip * point, (view.to_camera * point).xyz, turned.xyz, uv, color, cutoff);
}

@fragment
fn surface_fragment(point: SurfacePoint) -> @location(0) vec4f {
    let color = point.color * textureSampleBias(picture, repeating, point.uv, -0.5);
    let toward_viewer = cross(normalize(dpdy(point.seen)), normalize(dpdx(point.seen)));
    if color.a < point.cutoff {
        discard;
    }
    // The normals say which side is out, since a mirrored parent reverses the winding.
    let normal = select(point.normal, -point.normal, dot(point.normal, toward_viewer) < 0.0);
    let place = normalize(normal + vec3f(0.0, 0.0, 1e-6)).xy * vec2f(0.24, 0.48) + vec2f(0.25, 0.5);
    let diffuse = textureSampleLevel(lighting, repeating, place, 0.0).rgb;
    let sheen = textureSampleLevel(lighting, repeating, place + vec2f(0.5, 0.0), 0.0).rgb;
    let light = saturate(color.rgb * 2.0 * diffuse * diffuse + sheen * sheen);
    let encoded = select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, light * 12.92, light <= vec3f(0.0031308));
    return vec4f(encoded, 1.0);
}
