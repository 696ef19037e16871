// Recurrent layers, attention and the transformer's layer.
#include "subject.hpp"

namespace conformance {
namespace {

Subjects sequences() {
  using namespace nn;
  using X = const Tensors&;
  const auto step = [](const auto& cell, X x) { return cell(x[0], x[1]); };
  const auto whole = [](const auto& m, X x) { return gradus::detail::tensors_in(m(x[0])); };
  const auto ragged = [](const auto& m, X x) {
    return gradus::detail::tensors_in(m(x[0], x[1], x[2]));
  };
  const auto relu = init::Nonlinearity::relu;
  return {
      {"RNNCell", layer(RNNCell(4, 5), step)},
      {"RNNCell/relu", layer(RNNCell(4, 5, {.bias = false, .nonlinearity = relu}), step)},
      {"GRUCell", layer(GRUCell(4, 5), step)},
      {"LSTMCell", layer(LSTMCell(4, 5),
                         [](const LSTMCell& m, X x) {
                           return gradus::detail::tensors_in(m(x[0], {x[1], x[2]}));
                         })},
      {"RNN", layer(RNN(4, 5), whole)},
      {"RNN/options",
       layer(RNN(4, 5, {.num_layers = 2, .nonlinearity = relu, .bidirectional = true}), ragged)},
      {"GRU", layer(GRU(4, 9), whole)},
      {"GRU/batch_first",
       layer(GRU(4, 5, {.num_layers = 2, .bias = false, .batch_first = true}), whole)},
      {"GRU/ragged", layer(GRU(4, 5, {.num_layers = 2, .bidirectional = true}), ragged)},
      {"LSTM", layer(LSTM(4, 9), whole)},
      {"LSTM/unbatched", layer(LSTM(4, 5, {.bidirectional = true}), whole)},
      {"LSTM/ragged", layer(LSTM(4, 5, {.num_layers = 2, .bidirectional = true}),
                            [](const LSTM& m, X x) {
                              return gradus::detail::tensors_in(m(x[0], {x[1], x[3]}, x[2]));
                            })},
      {"MultiheadAttention", layer(MultiheadAttention(4, 2),
                                   [](const MultiheadAttention& m, X x) {
                                     return gradus::detail::tensors_in(m(x[0], x[0], x[0]));
                                   })},
      {"MultiheadAttention/causal",
       layer(MultiheadAttention(4, 2),
             [](const MultiheadAttention& m, X x) {
               return m(x[0], x[0], x[0],
                        {.key_padding_mask = x[1], .need_weights = false, .is_causal = true})
                   .first;
             })},
      {"MultiheadAttention/cross",
       layer(MultiheadAttention(4, 2, {.bias = false, .kdim = 3, .vdim = 5, .batch_first = true}),
             [](const MultiheadAttention& m, X x) {
               return gradus::detail::tensors_in(
                   m(x[0], x[1], x[2], {.attn_mask = x[3], .average_attn_weights = false}));
             })},
      {"TransformerEncoderLayer",
       layer(TransformerEncoderLayer(4, 2, {.dim_feedforward = 7, .dropout = 0}))},
      {"TransformerEncoderLayer/options",
       layer(TransformerEncoderLayer(4, 1,
                                     {.dim_feedforward = 7,
                                      .dropout = 0,
                                      .activation = GELU(),
                                      .layer_norm_eps = 0.01,
                                      .batch_first = true,
                                      .norm_first = true}),
             [](const TransformerEncoderLayer& m, X x) { return m(x[0], {x[1], x[2]}); })},
  };
}

const bool has_sequences = register_subjects(sequences);

}  // namespace
}  // namespace conformance
