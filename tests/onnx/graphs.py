"""Writing a model node by node, and comparing plait with ONNX Runtime on it."""

import os

import numpy as np
from onnx import helper, numpy_helper

import plait

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.set_default_logger_severity(4)


def peer_session(content):
    """With no optimisations, since some of those round otherwise than the graph says."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(content, options)


class Graph:
    """Each operator is a method. Its operands are names, arrays, or None for an absent one."""

    def __init__(self, seed=0, opset=21):
        self.random, self.opset = np.random.default_rng(seed), opset
        self.nodes, self.constants, self.feed, self.functions = [], [], {}, []

    def noise(self, *shape, scale=1):
        return np.float32(self.random.normal(0, scale, shape))

    def input(self, array):
        name = f"input{len(self.feed)}"
        self.feed[name] = np.asarray(array)
        return name

    def name_of(self, operand):
        if operand is None or isinstance(operand, str):
            return operand or ""
        self.constants.append(
            numpy_helper.from_array(np.asarray(operand), f"c{len(self.constants)}")
        )
        return self.constants[-1].name

    def __getattr__(self, op):
        def add(*operands, results=1, **attributes):
            names = [f"{op}{len(self.nodes)}_{i}" for i in range(results)]
            inputs = [self.name_of(operand) for operand in operands]
            self.nodes.append(helper.make_node(op, inputs, names, names[0], **attributes))
            return names[0] if results == 1 else names

        return add

    def model(self, outputs, dtype=np.float32):
        def port(name, dtype, shape):
            return helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(dtype), shape
            )

        inputs = [port(name, x.dtype, [None] * x.ndim) for name, x in self.feed.items()]
        ports = [port(name, np.dtype(dtype), None) for name in outputs]
        graph = helper.make_graph(self.nodes, "graph", inputs, ports, self.constants)
        versions = {"": self.opset, "com.microsoft": 1, "local": 1}
        opsets = [helper.make_opsetid(*each) for each in versions.items()]
        return helper.make_model(
            graph, opset_imports=opsets, functions=self.functions, ir_version=10
        )

    def peer(self, *outputs, dtype=np.float32):
        return peer_session(self.model(outputs, dtype).SerializeToString()).run(None, self.feed)

    def check(self, *outputs, tolerance=1e-5, dtype=np.float32):
        """`tolerance` is a share of the largest value. Returns the model, as it ran on the CPU."""
        content, wanted = (
            self.model(outputs, dtype).SerializeToString(),
            self.peer(*outputs, dtype=dtype),
        )
        for backend in "reference", "cpu":
            model = plait.Model(content, backends=backend, threads=1)
            for got, value in zip(model.run(tuple(self.feed.values())), wanted, strict=True):
                bound = tolerance * np.abs(value).max(initial=0)
                np.testing.assert_allclose(got, value, 0, bound, err_msg=backend, strict=True)
        return model


def running(model):
    """The names of the file's nodes that do work of their own."""
    return {node["name"] for node in model.plan()["nodes"] if node["backend"]}
