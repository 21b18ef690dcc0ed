"""Products of a fixed sparse matrix with dense ones: the only way this package passes messages."""

import warnings
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairbook.checks import choose

AGGREGATIONS = ("gcn", "mean", "sum")


def aggregation_matrix(adjacency: sp.csr_array, kind: str = "gcn") -> sp.csr_array:
    """Q, from A + I: scaled on both sides (`gcn`), by rows (`mean`), or not at all (`sum`)."""
    kind = choose("aggregation", kind, AGGREGATIONS)
    matrix = adjacency + sp.eye_array(adjacency.shape[0], dtype=np.float64, format="csr")
    size = np.diff(matrix.indptr)
    if kind == "gcn":
        matrix.data *= np.repeat(size**-0.5, size) * (size**-0.5)[matrix.indices]
    elif kind == "mean":
        matrix.data /= np.repeat(size, size)
    return matrix


class Constants(nn.Module):
    """Tensors that follow `.to(device)`, but are not learned and stay out of `state_dict`."""

    def hold(self, **arrays: Tensor | np.ndarray | None) -> None:
        for name, array in arrays.items():
            if isinstance(array, np.ndarray):
                array = torch.from_numpy(np.ascontiguousarray(array))
                array = array.to(torch.get_default_dtype()) if array.is_floating_point() else array
            self.register_buffer(name, array, persistent=False)


class SparseMatrix(Constants):
    """A CSR matrix with its transpose at hand, so that the backward pass converts nothing.

    A `symmetric` matrix is its own transpose, which halves the memory. Its values are fixed.
    """

    starts: Tensor  # [rows + 1]
    columns: Tensor  # [entries]
    values: Tensor  # [entries]
    rows: Tensor  # [entries]
    transposed_starts: Tensor
    transposed_columns: Tensor
    transposed_values: Tensor
    transposed_order: Tensor  # where each entry of the transpose is found in `values`

    def __init__(self, matrix: sp.sparray, *, symmetric: bool = False) -> None:
        super().__init__()
        matrix = sp.csr_array(matrix)
        if matrix.nnz >= 2**31:
            raise ValueError(f"{matrix.nnz:,} entries are more than 32-bit indices can number.")
        self.shape, self.symmetric = matrix.shape, symmetric
        starts, columns = (a.astype(np.int32, copy=False) for a in (matrix.indptr, matrix.indices))
        self.hold(starts=starts, columns=columns, values=matrix.data)
        if not symmetric:
            positions = np.arange(matrix.nnz, dtype=np.int32)
            flipped = sp.csr_array((positions, columns, starts), shape=self.shape).tocsc()
            self.hold(
                rows=np.repeat(np.arange(self.shape[0], dtype=np.int32), np.diff(starts)),
                transposed_starts=flipped.indptr,
                transposed_columns=flipped.indices,
                transposed_values=matrix.data[flipped.data],
                transposed_order=flipped.data,
            )

    def forward(self, x: Tensor, values: Tensor | None = None) -> Tensor:
        """The product with `x`, if need be with other `values` in the same places."""
        if x.ndim != 2 or len(x) != self.shape[1]:
            raise ValueError(f"Cannot multiply shapes {list(self.shape)} and {list(x.shape)}.")
        if values is not None and self.symmetric:
            raise ValueError("New values need a SparseMatrix built with symmetric=False.")
        dtype = self.values.dtype  # sums over many neighbours stay in full precision under autocast
        return _Product.apply(self, x.to(dtype), None if values is None else values.to(dtype))

    def __matmul__(self, x: Tensor) -> Tensor:
        return self.forward(x)

    def entry_products(self, left: Tensor, right: Tensor) -> Tensor:
        """left[i] . right[j] for each entry (i, j), without a tensor of size entries x width."""
        if spare := -left.shape[1] % 16:  # the kernel is several times slower on a ragged width
            left, right = F.pad(left, (0, spare)), F.pad(right, (0, spare))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse ")  # PyTorch calls CSR tensors beta
            parts = (self.starts, self.columns, self.values)
            pattern = torch.sparse_csr_tensor(
                *parts, self.shape, device=left.device, check_invariants=False
            )
        return torch.sparse.sampled_addmm(pattern, left, right.contiguous().T, beta=0).values()

    def extra_repr(self) -> str:
        return f"{self.shape[0]} x {self.shape[1]}, {len(self.values)} entries"


def _multiply(starts: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> Tensor:
    # Row i of a CSR product is a weighted sum of rows of x: an "embedding bag". On a CPU, that
    # kernel is several times faster than torch.sparse's.
    return F.embedding_bag(
        columns,
        x.detach().contiguous(),
        starts,
        mode="sum",
        per_sample_weights=values.detach().contiguous(),
        include_last_offset=True,
    )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, x: Tensor, values: Tensor | None) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(x if ctx.needs_input_grad[2] else None, values)
        weights = matrix.values if values is None else values
        return _multiply(matrix.starts, matrix.columns, weights, x)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        m, (x, values) = ctx.matrix, ctx.saved_tensors
        grad, grad_x, grad_values = grad.contiguous(), None, None
        if ctx.needs_input_grad[1] and m.symmetric:
            grad_x = _multiply(m.starts, m.columns, m.values, grad)
        elif ctx.needs_input_grad[1]:
            flipped = (
                m.transposed_values
                if values is None
                else values.index_select(0, m.transposed_order)
            )
            grad_x = _multiply(m.transposed_starts, m.transposed_columns, flipped, grad)
        if ctx.needs_input_grad[2]:
            grad_values = m.entry_products(grad, x)
        return None, grad_x, grad_values
