"""A Keras BiLSTM layer, run by TensorFlow's fused kernel.

On a processor, Keras runs a loop of small ops, which is slow to trace and slow to differentiate.
"""

import keras
import tensorflow as tf


def fused_bilstm(layer: keras.layers.Bidirectional, x: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """As `layer(x, mask=mask)`, except at the padding, which must come after each text."""
    lengths = tf.reduce_sum(tf.cast(mask, tf.int32), axis=1)
    x = tf.transpose(x, [1, 0, 2])  # [step, text, feature]

    def reversed_texts(steps: tf.Tensor) -> tf.Tensor:
        return tf.reverse_sequence(steps, lengths, seq_axis=0, batch_axis=1)

    forward = _lstm(layer.forward_layer.cell, x)
    backward = _lstm(layer.backward_layer.cell, reversed_texts(x))
    if layer.return_sequences:
        return tf.transpose(tf.concat([forward, reversed_texts(backward)], axis=-1), [1, 0, 2])
    last_steps = tf.stack([lengths - 1, tf.range(tf.size(lengths))], axis=1)
    return tf.gather_nd(tf.concat([forward, backward], axis=-1), last_steps)


def _lstm(cell: keras.layers.LSTMCell, x: tf.Tensor) -> tf.Tensor:
    # BlockLSTMV2 has Keras's order of gates, but its registered gradient assumes this older one.
    def reordered(gates: tf.Tensor) -> tf.Tensor:
        input_gate, forget_gate, candidate, output_gate = tf.split(gates, 4, axis=-1)
        return tf.concat([input_gate, candidate, forget_gate, output_gate], axis=-1)

    state, no_peephole = tf.zeros([tf.shape(x)[1], cell.units]), tf.zeros([cell.units])
    return tf.raw_ops.BlockLSTM(
        seq_len_max=tf.shape(x, tf.int64)[0],
        x=x,
        cs_prev=state,
        h_prev=state,
        w=reordered(tf.concat([cell.kernel, cell.recurrent_kernel], axis=0)),
        b=reordered(cell.bias),
        wci=no_peephole,
        wcf=no_peephole,
        wco=no_peephole,
        forget_bias=0.0,
        cell_clip=-1.0,
    ).h
