// Splits a text into lines, or at another character.
#pragma once

#include <sstream>
#include <string>
#include <vector>

namespace lockcheck {

inline std::vector<std::string> pieces_of(const std::string& text, char end) {
  std::vector<std::string> pieces;
  std::istringstream stream(text);
  for (std::string piece; std::getline(stream, piece, end);) pieces.push_back(piece);
  return pieces;
}

}  // namespace lockcheck
