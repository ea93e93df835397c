// Holds an operation's operands against its signature.

#include "Signatures.h"
#include "nn/Formats/NNAPI/Checks.h"

#include <algorithm>
#include <bit>

namespace nn::nnapi {

using Roles = std::vector<Role>;

std::string getName(const Operation &operation) {
  if (const Signature *signature = findSignature(operation.type))
    return std::string(signature->name);
  return operation.customName.empty() ? "operation " + toText(operation.type)
                                      : operation.customName;
}

static Role parseRole(std::string_view word) {
  Role role{word.front()};
  if (role.kind == 'i' || role.kind == 'b')
    role.need = Need::Value;
  for (char mark : word.substr(1)) {
    if (mark == '?')
      role.isOptional = true;
    else if (mark == '!' || mark == '~')
      role.need = mark == '!' ? Need::Value : Need::ValueIfBound;
    else if (mark != '+')
      role.rank = mark - '0';
  }
  return role;
}

/// Every list of `count` roles that the notation allows.
static std::vector<Roles> findForms(std::string_view notation, size_t count) {
  std::vector<Roles> forms;
  Roles roles;
  std::optional<size_t> repeated;
  auto offer = [&] {
    Roles form = roles;
    if (repeated && form.size() < count)
      form.insert(form.begin() + *repeated, count - form.size(),
                  roles[*repeated]);
    if (form.size() == count)
      forms.push_back(std::move(form));
  };
  while (!notation.empty()) {
    std::string_view word = notation.substr(0, notation.find(' '));
    notation.remove_prefix(std::min(word.size() + 1, notation.size()));
    if (word == "[" || word == "|")
      offer();
    else if (!word.empty())
      roles.push_back(parseRole(word));
    if (word == "|")
      roles.clear();
    else if (word.ends_with('+'))
      repeated = roles.size() - 1;
  }
  offer();
  return forms;
}

const Operand *findMainOperand(const Graph &graph, const Operation &operation) {
  for (auto [indices, roles] :
       {std::tie(operation.inputs, operation.inputRoles),
        std::tie(operation.outputs, operation.outputRoles)})
    if (auto role = std::ranges::find(roles, 'T', &Role::kind);
        role != roles.end())
      return &graph.operands[indices[role - roles.begin()]];
  return nullptr;
}

static void checkOneOf(const Operand &operand, uint32_t allowed,
                       const std::string &subject) {
  if (uint32_t(operand.type) < 32 && allowed >> operand.type & 1)
    return;
  std::string names;
  for (; allowed; allowed &= allowed - 1)
    names +=
        (names.empty() ? "" : " or ") + getTypeName(std::countr_zero(allowed));
  fail(ANEURALNETWORKS_BAD_DATA, subject, " is ", getTypeName(operand.type),
       ", but must be ", names);
}

static void checkRank(const Operand &operand, Role role, uint32_t maxRank,
                      const std::string &subject) {
  // An operand that ends up omitted may have any dimensions.
  if (operand.sizes.empty() || role.isOptional)
    return;
  requireData(!role.rank || operand.sizes.size() == role.rank, subject,
              " must have rank ", role.rank, ", but is ", operand.sizes);
  requireData(!maxRank || operand.sizes.size() <= maxRank, subject,
              " can have at most rank ", maxRank, ", but is ", operand.sizes);
}

static void checkForm(const Graph &graph, const Operation &operation,
                      const Signature &signature) {
  const Operand *main = findMainOperand(graph, operation);
  uint32_t mainTypes = 0;
  for (char kind : signature.types)
    mainTypes |= getAllowedTypes(kind, 0);
  if (main)
    checkOneOf(*main, mainTypes, "the tensor");
  auto check = [&](const Indices &indices, const Roles &roles,
                   const char *side) {
    for (size_t i = 0; i < indices.size(); ++i) {
      const Operand &operand = graph.operands[indices[i]];
      std::string subject = side + toText(i);
      // An extension's operands may pass through control flow.
      if (roles[i].kind != '*' || operand.type <= ANEURALNETWORKS_MODEL)
        checkOneOf(operand,
                   getAllowedTypes(roles[i].kind, main ? main->type : 0),
                   subject);
      checkRank(operand, roles[i], operation.maxRank, subject);
    }
  };
  check(operation.inputs, operation.inputRoles, "input ");
  check(operation.outputs, operation.outputRoles, "output ");
}

static void matchSignature(const Graph &graph, Operation &operation,
                           const Signature &signature) {
  auto inputForms = findForms(signature.inputs, operation.inputs.size());
  auto outputForms = findForms(signature.outputs, operation.outputs.size());
  requireData(!inputForms.empty(), "it cannot have ", operation.inputs.size(),
              " inputs");
  requireData(!outputForms.empty(), "it cannot have ", operation.outputs.size(),
              " outputs");
  operation.outputRoles = outputForms.front();
  operation.maxRank = signature.maxRank;
  std::string objections;
  for (const Roles &form : inputForms) {
    operation.inputRoles = form;
    try {
      return checkForm(graph, operation, signature);
    } catch (const Error &error) {
      if (objections != error.what())
        objections += (objections.empty() ? "" : "; in its other form, ") +
                      toText(error.what());
    }
  }
  fail(ANEURALNETWORKS_BAD_DATA, objections);
}

void checkOperation(const Graph &graph, Operation &operation) {
  blame(operation, [&] {
    checkIndices(graph, operation.inputs);
    checkIndices(graph, operation.outputs);
    if (const Signature *signature = findSignature(operation.type))
      return matchSignature(graph, operation, *signature);
    requireData(!operation.customName.empty(), "there is no such operation");
    for (const Indices *indices : {&operation.inputs, &operation.outputs})
      for (uint32_t index : *indices)
        requireData(graph.operands[index].type != ANEURALNETWORKS_MODEL,
                    "only IF and WHILE take a MODEL");
    operation.inputRoles.assign(operation.inputs.size(), {.isOptional = true});
    operation.outputRoles.assign(operation.outputs.size(), {});
  });
}

/// `bound` are operands of `graph`, and `ports` as many of `subgraph`.
static void checkAgreement(const Graph &graph, std::span<const uint32_t> bound,
                           const Graph &subgraph,
                           std::span<const uint32_t> ports, const char *what) {
  requireData(ports.size() == bound.size(), "there are ", ports.size(), " ",
              what, ", but there must be ", bound.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    const Operand &outer = graph.operands[bound[i]];
    const Operand &inner = subgraph.operands[ports[i]];
    requireData(haveOneType(outer, inner) &&
                    mergeSizes(outer.sizes, inner.sizes),
                "of the ", what, ", number ", i, " (", getTypeName(inner.type),
                " ", inner.sizes, ") differs in type, quantisation or shape ",
                "from operand ", bound[i], " (", getTypeName(outer.type), " ",
                outer.sizes, ")");
  }
}

static void checkCondition(const Operand &operand) {
  requireData(operand.type == ANEURALNETWORKS_TENSOR_BOOL8 &&
                  operand.sizes == Sizes{1},
              "the condition must be TENSOR_BOOL8 [1], not ",
              getTypeName(operand.type), " ", operand.sizes);
}

void checkSubgraphs(const Graph &graph, const Operation &operation) {
  std::span<const uint32_t> inputs = operation.inputs;
  auto getSubgraph = [&](size_t position) -> const Graph & {
    const Operand &operand = graph.operands[inputs[position]];
    requireData(operand.subgraph != nullptr, "input ", position,
                " has no value from setOperandValueFromModel");
    return *operand.subgraph;
  };
  if (operation.type == ANEURALNETWORKS_IF) {
    checkCondition(graph.operands[inputs[0]]);
    for (const Graph *branch : {&getSubgraph(1), &getSubgraph(2)}) {
      checkAgreement(graph, inputs.subspan(3), *branch, branch->inputs,
                     "inputs of a branch");
      checkAgreement(graph, operation.outputs, *branch, branch->outputs,
                     "outputs of a branch");
    }
  } else if (operation.type == ANEURALNETWORKS_WHILE) {
    const Graph &condition = getSubgraph(0), &body = getSubgraph(1);
    std::span<const uint32_t> values = inputs.subspan(2);
    size_t results = operation.outputs.size(), carried = body.outputs.size();
    requireData(results <= carried && carried <= values.size(), "the body has ",
                carried, " outputs, but must have from ", results, " to ",
                values.size());
    requireData(condition.outputs.size() == 1,
                "the condition must have one output");
    checkCondition(condition.operands[condition.outputs.front()]);
    checkAgreement(graph, values, condition, condition.inputs,
                   "inputs of the condition");
    checkAgreement(graph, values, body, body.inputs, "inputs of the body");
    // A size that the body leaves unknown may change from pass to pass.
    checkAgreement(body, std::span(body.inputs).first(carried), body,
                   body.outputs, "outputs of the body");
    checkAgreement(graph, operation.outputs, body,
                   std::span(body.outputs).first(results),
                   "outputs of the body");
  }
}

} // namespace nn::nnapi
