# A toolchain file for Android 11 and later on arm64. It needs NDK r28 or later, at
# $ANDROID_NDK_HOME. That links for pages of 16 kB.
if(NOT EXISTS $ENV{ANDROID_NDK_HOME}/build/cmake/android.toolchain.cmake)
  message(FATAL_ERROR "Set ANDROID_NDK_HOME to the folder of Android's NDK")
endif()
set(NN_TARGET aarch64-linux-android)
set(ANDROID_ABI arm64-v8a)
set(ANDROID_PLATFORM android-30)
include($ENV{ANDROID_NDK_HOME}/build/cmake/android.toolchain.cmake)
