// The driver's functions for graphs; see driver.hpp.
#pragma once

#define GPUX_DETAIL_CUDA_GRAPH_FUNCTIONS(X)                        \
  X(graph_create, cuGraphCreate, 10000)                            \
  X(graph_destroy, cuGraphDestroy, 10000)                          \
  X(graph_get_nodes, cuGraphGetNodes, 10000)                       \
  X(graph_add_node, cuGraphAddNode, 12020)                         \
  X(graph_add_kernel, cuGraphAddKernelNode, 12000)                 \
  X(graph_add_copy, cuGraphAddMemcpyNode, 10000)                   \
  X(graph_add_set, cuGraphAddMemsetNode, 10000)                    \
  X(graph_add_host, cuGraphAddHostNode, 10000)                     \
  X(graph_add_child, cuGraphAddChildGraphNode, 10000)              \
  X(graph_add_empty, cuGraphAddEmptyNode, 10000)                   \
  X(graph_add_record, cuGraphAddEventRecordNode, 11010)            \
  X(graph_add_wait, cuGraphAddEventWaitNode, 11010)                \
  X(graph_create_condition, cuGraphConditionalHandleCreate, 12030) \
  X(graph_instantiate, cuGraphInstantiateWithFlags, 11040)         \
  X(node_get_type, cuGraphNodeGetType, 10000)                      \
  X(node_get_attribute, cuGraphKernelNodeGetAttribute, 11000)      \
  X(node_set_attribute, cuGraphKernelNodeSetAttribute, 11000)      \
  X(node_set_kernel, cuGraphKernelNodeSetParams, 12000)            \
  X(runnable_set_kernel, cuGraphExecKernelNodeSetParams, 12000)    \
  X(runnable_set_enabled, cuGraphNodeSetEnabled, 11060)            \
  X(runnable_upload, cuGraphUpload, 11010)                         \
  X(runnable_launch, cuGraphLaunch, 10000)                         \
  X(runnable_destroy, cuGraphExecDestroy, 10000)                   \
  X(capture_begin, cuStreamBeginCapture, 10010)                    \
  X(capture_end, cuStreamEndCapture, 10000)
