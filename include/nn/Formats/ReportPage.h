#ifndef NN_FORMATS_REPORTPAGE_H
#define NN_FORMATS_REPORTPAGE_H

#include <string>
#include <string_view>

namespace nn {

/// The page of `--report` ends in scripts that hand it JSON: nn-compile's calls
/// showModel, and nn-run appends one that calls showRun.
inline std::string makeReportCall(std::string_view function,
                                  std::string_view json) {
  std::string script = "<script>" + std::string(function) + "(";
  // It stands only inside strings, from where it could end the script.
  for (char c : json)
    c == '<' ? script += "\\u003c" : script += c;
  return script + ")</script>\n";
}

} // namespace nn

#endif // NN_FORMATS_REPORTPAGE_H
