// Gradus's side of conform_files.py. For each file FOLDER/NAME, it writes FOLDER/back/NAME:
// - a .npy or a .safetensors file is loaded and saved again;
// - MODEL.weights is loaded into that model, which is saved again;
// - MODEL.input comes back as that model's output.
#include <filesystem>
#include <gradus/io.hpp>
#include <gradus/nn.hpp>

using namespace gradus;
namespace fs = std::filesystem;

namespace {

struct Tagger : nn::Module {
  nn::Embedding embedding = child("embedding", nn::Embedding(11, 6));
  nn::LSTM lstm =
      child("lstm", nn::LSTM(6, 6, {.num_layers = 2, .batch_first = true, .bidirectional = true}));
  nn::Linear head = child("head", nn::Linear(12, 3));

  Tensor forward(const Tensor& tokens) const override {
    return head(lstm(embedding(tokens)).first);
  }
};

struct TiedWords : nn::Module {
  nn::Embedding embedding = child("embedding", nn::Embedding(11, 6));
  nn::Embedding again = child("again", embedding, {.tied = true});

  Tensor forward(const Tensor& tokens) const override {
    return matmul(embedding(tokens), transpose(again.weight));
  }
};

nn::AnyModule model_named(const std::string& name) {
  using namespace nn;
  if (name == "mlp") return MLP({8, 32, 16, 3}, ReLU{});
  if (name == "cnn") {
    return Sequential(Conv2d(3, 6, 3, {.padding = 1}), BatchNorm2d(6), ReLU{}, MaxPool2d(2),
                      Flatten{}, Linear(96, 4));
  }
  if (name == "lstm") return Tagger();
  if (name == "transformer")
    return TransformerEncoderLayer(16, 4, {.dim_feedforward = 32, .batch_first = true});
  if (name == "tied") return TiedWords();
  throw Error("no model is named " + name);
}

void answer(const fs::path& path, const fs::path& back) {
  if (path.extension() == ".npy") save_npy(load_npy(path), back);
  if (path.extension() == ".safetensors") {
    Metadata metadata;
    const TensorMap tensors = load_safetensors(path, metadata);
    save_safetensors(tensors, back, metadata);
  }
  if (path.extension() == ".weights") {
    const auto model = model_named(path.stem()).module;
    nn::load(*model, path);
    model->eval();
    const auto input_of = [](fs::path weights) { return weights.replace_extension(".input"); };
    save_npy((*model)(load_npy(input_of(path))), input_of(back));
    nn::save(*model, back);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const fs::path folder = argv[1];
  fs::create_directory(folder / "back");
  for (const fs::path& path : fs::directory_iterator(folder))
    answer(path, folder / "back" / path.filename());
}
