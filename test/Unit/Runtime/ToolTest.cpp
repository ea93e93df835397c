// Model libraries, and the parts of nn-run.

#include "ModelFile.h"
#include "Npy.h"
#include "OutputFolder.h"
#include "Summary.h"
#include "TemporaryFolder.h"
#include "TestModel.h"

#include <fstream>

using namespace nn::run;
using namespace std::string_literals;
using testing::HasSubstr;

#define EXPECT_REFUSED(call, text)                                             \
  EXPECT_THAT([&] { call; }, testing::ThrowsMessage<Failure>(HasSubstr(text)))

namespace {

struct Files : testing::Test {
  /// Replaces the file, as a linker does, rather than writing into it.
  std::string write(const char *name, const std::string &contents) {
    std::filesystem::path path = folder.path() / name;
    remove(path);
    std::ofstream(path, std::ios::binary) << contents;
    return path;
  }

  TemporaryFolder folder{testing::TempDir()};
  const std::string timesTwo = readFile(NN_TEST_INPUTS "/times_two.so");
};

std::string npy(const std::string &dict, const std::string &data = "") {
  return "\x93NUMPY\2\0"s + char(dict.size()) + "\0\0\0"s + dict + data;
}

TEST_F(Files, LibraryIsDescribedAndOutlivesItsHandleAndFile) {
  nn_library *old = nullptr, *newer = nullptr;
  EXPECT_OK(nn_library_open(write("m.so", timesTwo).c_str(), &old));
  auto input = sized<nn_tensor_info>();
  EXPECT_OK(nn_model_describe_input(nn_library_model(old), 0, &input));
  EXPECT_STREQ(input.signature_name, "image");
  EXPECT_EQ(input.bytes, 8);
  TestRun oldRun(nn_library_model(old));
  nn_library_close(old);

  std::string path = write("m.so", readFile(NN_TEST_INPUTS "/times_three.so"));
  EXPECT_OK(nn_library_open(path.c_str(), &newer));
  EXPECT_EQ(TestRun(nn_library_model(newer)).result(), (Floats{3, 6}));
  EXPECT_EQ(oldRun.result(), (Floats{2, 4}));
  // Only a driver that was found by its name could have said this.
  EXPECT_THAT(oldRun.step(0).cause, HasSubstr("the driver supports none"));
  nn_library_close(newer);
}

TEST_F(Files, BadLibrariesAreRefusedUnloaded) {
  nn_library *library = nullptr;
  auto open = [&](const std::string &path) {
    return nn_library_open(path.c_str(), &library);
  };
  EXPECT_FAILS(open(folder.path() / "no.so"), NN_INVALID_ARGUMENT, "No such");
  EXPECT_FAILS(open(folder.path()), NN_BAD_MODEL, "not a regular file");
  EXPECT_FAILS(open(write("m.so", "")), NN_BAD_MODEL, "empty");
  EXPECT_FAILS(open(write("m.so", "some text")), NN_BAD_MODEL, "not an ELF");
  EXPECT_FAILS(open(NN_TEST_INPUTS "/foreign.so"), NN_BAD_MODEL, "no model");
  for (size_t length = 4; length < timesTwo.size(); length += 97)
    EXPECT_FAILS(open(write("m.so", timesTwo.substr(0, length))), NN_BAD_MODEL,
                 "truncated");
}

TEST_F(Files, ToolRunsALibraryOnNpyFiles) {
  Floats values = {1, 2};
  std::string data(reinterpret_cast<char *>(values.data()), 8);
  Options options = parseOptions(Names{
      write("m.so", timesTwo), "--threads=1", "--repeat", "3", "--input",
      write("x.npy",
            npy("{'descr':'<f4','fortran_order':False,'shape':(2,)}", data))});
  Library library = openModel(options);
  Result result = runModel(nn_library_model(library.get()), options);
  EXPECT_THAT(jsonSummary(result), HasSubstr(R"("threads": 1, )"));
  EXPECT_THAT(jsonSummary(result),
              HasSubstr(R"("steps": [{"index": 0, "device": )"
                        R"("npu", "ran_on": "cpu")"));
  writeOutputs(folder.path() / "out", result.outputs);
  EXPECT_EQ(readFile(folder.path() / "out/output_0.npy"),
            "\x93NUMPY\1\0\x76\0{'descr': '<f4', 'fortran_order': False, "
            "'shape': (2,), }"s +
                std::string(60, ' ') + "\n\0\0\0\x40\0\0\x80\x40"s);

  write("x.npy",
        npy("{'descr':'<i2','fortran_order':False,'shape':(1,4)}", data));
  EXPECT_REFUSED(runModel(nn_library_model(library.get()), options),
                 "is float32[2], but '" + options.inputs[0] +
                     "' holds int16[1x4]");
}

TEST_F(Files, OutputsAreWrittenAllOrNothing) {
  create_directory(folder.path() / "output_1.npy");
  std::vector<Array> outputs(2, {NN_UINT8, {1}, {7}});
  EXPECT_REFUSED(writeOutputs(folder.path(), outputs), "it is a folder");
  EXPECT_EQ(
      std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Npy, ReadsBigEndianFortranOrder) {
  Array array = decodeNpy(
      npy(R"({"shape": (2L, 3L), "fortran_order": True, "descr": ">u2"})",
          "\0\1\0\4\0\2\0\5\0\3\0\6"s));
  EXPECT_EQ(typeText(array.dtype, array.shape), "uint16[2x3]");
  EXPECT_EQ(array.data,
            (std::vector<char>{1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0}));
}

TEST(Npy, RefusesDamage) {
  std::string start = "{'descr':'|u1','fortran_order':False,'shape':";
  std::string whole = npy(start + "(3,)}", "abc");
  for (size_t length = 0; length < whole.size(); ++length)
    EXPECT_THROW(decodeNpy(whole.substr(0, length)), Failure);
  EXPECT_REFUSED(decodeNpy(npy(start + "(4294967296,4294967296)}")), "too few");
  EXPECT_REFUSED(decodeNpy(npy(start + "(-1,)}")), "not a size");
  EXPECT_REFUSED(decodeNpy(npy("{'descr':'|u1'}")), "lacks");
  EXPECT_REFUSED(decodeNpy("PK\3\4"), ".npz");
}

TEST(Options, RefusesMistakes) {
  auto parse = [](const char *flag) { return parseOptions(Names{"m", flag}); };
  EXPECT_EQ(parse("--fault=lost@all").faults[0].step, NN_ALL_DEVICE_STEPS);
  for (const char *flag : {"--fault=hang@0", "--fault=crash@0", "--isolate"})
    EXPECT_REFUSED(parseOptions(Names{"m", flag, "--in-process"}),
                   "does not go with --in-process");
  EXPECT_REFUSED(parse("--driver=sim"), "NAME=FILE");
  EXPECT_REFUSED(parse("--fault=error"), "KIND@STEP");
  EXPECT_REFUSED(parse("--repeat=0"), "not '0'");
  EXPECT_EQ(parse("--loop-timeout-ms=0").loopTimeoutMilliseconds, 0);
  EXPECT_EQ(parse("--input-value=sr=8").compilerFlags,
            Names{"--input-value=sr=8"});
  EXPECT_REFUSED(parse("--threads"), "needs a value");
  EXPECT_REFUSED(parse("--fast"), "unknown option");
}

TEST(Json, AnyBytesMakeAValidString) {
  EXPECT_EQ(jsonString("a\"\\\n\xc3\xa9\xff\xc0\x80\xe2"),
            "\"a\\\"\\\\\\u000a\xc3\xa9\\ufffd\\ufffd\\ufffd\\ufffd\"");
}

} // namespace
