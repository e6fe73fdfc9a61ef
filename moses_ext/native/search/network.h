// s(x) = linear . x + output . sigmoid(W x + b) + bias, after Huang et al. (2015).
#pragma once

#include <numeric>
#include <span>
#include <vector>

class Network {
 public:
  // `hidden_weights` is hidden nodes x features.
  Network(std::vector<double> hidden_weights, std::vector<double> hidden_bias, std::vector<double> output_weights,
          double output_bias, std::vector<double> linear_weights);

  size_t features() const { return linear_weights_.size(); }
  // For ranking during the search: single precision, and a sigmoid good to about 1e-5.
  float quick_score(const float* features) const;
  double score(const float* features) const;

 private:
  std::vector<double> hidden_weights_, hidden_bias_, output_weights_, linear_weights_;
  double output_bias_;
  std::vector<size_t> inputs_;  // the features that some hidden node reads
  std::vector<float> blocks_;   // per block of hidden nodes: biases, weights by input, output weights
};

// A linear stand-in for a network near one point.
struct Tangent {
  void fit(const Network& network, std::span<float> point);
  float score(std::span<const float> features) const {
    return std::transform_reduce(features.begin(), features.end(), slopes.begin(), intercept);
  }
  std::vector<float> slopes;
  float intercept = 0;
};
