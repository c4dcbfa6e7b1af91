"""Prints the rows a second at which JAX trains a float32 tanh network by Adam.

A whole shuffled epoch is one compiled scan, which is the fastest way found to run it. It is a program of its own
because JAX fixes its threads when it starts: --cores confines it to so many.
"""

import argparse
import itertools
import os
import time

import jax
import jax.numpy as jnp
import numpy as np
import optax

Layers = list[tuple[jax.Array, jax.Array]]
State = tuple[Layers, optax.OptState]


def rate(widths: list[int], batch: int, rows: int, cross_entropy: bool, seconds: float) -> float:
    key, optimizer = jax.random.key(1), optax.adam(1e-3)
    layers = [(jax.random.normal(key, (n, m)) / n**0.5, jnp.zeros(m)) for n, m in itertools.pairwise(widths)]
    x, labels = jax.random.normal(key, (rows, widths[0])), jax.random.randint(key, (rows,), 0, widths[-1])

    def loss(layers: Layers, chosen: jax.Array) -> jax.Array:
        y = x[chosen]
        for weight, bias in layers[:-1]:
            y = jnp.tanh(y @ weight + bias)
        y = y @ layers[-1][0] + layers[-1][1]
        if cross_entropy:
            return optax.softmax_cross_entropy_with_integer_labels(y, labels[chosen]).mean()
        return jnp.mean((jnp.tanh(y) - (2 * jax.nn.one_hot(labels[chosen], widths[-1]) - 1)) ** 2)

    def step(state: State, chosen: jax.Array) -> tuple[State, jax.Array]:
        layers, moments = state
        value, gradient = jax.value_and_grad(loss)(layers, chosen)
        updates, moments = optimizer.update(gradient, moments)
        return (optax.apply_updates(layers, updates), moments), value

    def epoch(state: State, order: jax.Array) -> tuple[State, jax.Array]:
        state, losses = jax.lax.scan(step, state, order)
        return state, losses

    compiled, shuffler, steps = jax.jit(epoch, donate_argnums=0), np.random.default_rng(1), rows // batch
    state, result = (layers, optimizer.init(layers)), 0.0
    for span in (0, seconds):  # the first pass compiles
        epochs, began = 0, time.perf_counter()
        while epochs == 0 or time.perf_counter() - began < span:
            order = shuffler.permutation(rows)[: steps * batch].astype(np.int32)
            state, losses = compiled(state, order.reshape(steps, batch))
            losses.block_until_ready()
            epochs += 1
        result = epochs * steps * batch / (time.perf_counter() - began)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", required=True)
    parser.add_argument("--batch", type=int, required=True)
    parser.add_argument("--rows", type=int, default=25600, help="in an epoch")
    parser.add_argument("--cores", type=int, required=True)
    parser.add_argument("--cross-entropy", action="store_true", help="in place of squared error on tanh outputs")
    parser.add_argument("--seconds", type=float, default=1.0)
    parser.add_argument("--platform", choices=["cpu", "cuda"], default="cpu")
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.cores])
    jax.config.update("jax_platforms", args.platform)
    widths = [int(width) for width in args.arch.split("-")]
    print(rate(widths, args.batch, args.rows, args.cross_entropy, args.seconds))


if __name__ == "__main__":
    main()
