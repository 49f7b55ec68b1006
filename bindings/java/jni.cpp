// The native methods of Native.java, each one call of hornbeam.h. javac writes their header.
#include <cstring>

#include "hornbeam_Native.h"
#include "runtime/hornbeam.h"

#define NATIVE(result, name, ...)                                           \
  result JNICALL Java_hornbeam_Native_##name([[maybe_unused]] JNIEnv* java, \
                                             [[maybe_unused]] jclass owner, __VA_ARGS__)

namespace {

hornbeam_model* model_at(jlong address) { return reinterpret_cast<hornbeam_model*>(address); }
hornbeam_row* row_at(jlong address) { return reinterpret_cast<hornbeam_row*>(address); }
hornbeam_batch* batch_at(jlong address) { return reinterpret_cast<hornbeam_batch*>(address); }

jbyteArray bytes_of(JNIEnv* java, const char* text) {
  if (!text) return nullptr;
  const auto length = static_cast<jsize>(std::strlen(text));
  const jbyteArray bytes = java->NewByteArray(length);
  if (bytes) java->SetByteArrayRegion(bytes, 0, length, reinterpret_cast<const jbyte*>(text));
  return bytes;
}

// Leaves an exception pending for a call that failed.
void check(JNIEnv* java, jclass owner, int status) {
  if (status == HORNBEAM_OK || java->ExceptionCheck()) return;
  const jbyteArray cause = bytes_of(java, hornbeam_last_error());
  if (!cause) return;
  const jboolean is_out_of_memory = status == HORNBEAM_OUT_OF_MEMORY;
  java->CallStaticVoidMethod(owner, java->GetStaticMethodID(owner, "fail", "(Z[B)V"),
                             is_out_of_memory, cause);
}

// Calls work(items, count) on a copy of an array, since pinning it would hold up the collector.
template <class Array, class Item, class Work>
int with_items(JNIEnv* java, Array array, Item* (JNIEnv::*get)(Array, jboolean*),
               void (JNIEnv::*release)(Array, Item*, jint), jint mode, const Work& work) {
  const auto count = static_cast<size_t>(java->GetArrayLength(array));
  Item* items = (java->*get)(array, nullptr);
  if (!items) return HORNBEAM_OUT_OF_MEMORY;
  const int status = work(items, count);
  (java->*release)(array, items, mode);
  return status;
}

template <class Work>
int with_bytes(JNIEnv* java, jbyteArray array, const Work& work) {
  return with_items(java, array, &JNIEnv::GetByteArrayElements, &JNIEnv::ReleaseByteArrayElements,
                    JNI_ABORT, [&](jbyte* bytes, size_t count) {
                      return work(reinterpret_cast<const char*>(bytes), count);
                    });
}

constexpr jint kWriteBack = 0;

template <class Work>
int with_doubles(JNIEnv* java, jdoubleArray array, jint mode, const Work& work) {
  return with_items(java, array, &JNIEnv::GetDoubleArrayElements,
                    &JNIEnv::ReleaseDoubleArrayElements, mode, work);
}

}  // namespace

NATIVE(jlong, load, jbyteArray content) {
  hornbeam_model* model = nullptr;
  check(java, owner, with_bytes(java, content, [&](const char* bytes, size_t size) {
          return hornbeam_load_bytes(bytes, size, &model);
        }));
  return reinterpret_cast<jlong>(model);
}

NATIVE(void, free, jlong model) { hornbeam_free(model_at(model)); }
NATIVE(jint, outputCount, jlong model) { return hornbeam_output_count(model_at(model)); }
NATIVE(jint, marginCount, jlong model) { return hornbeam_margin_count(model_at(model)); }
NATIVE(jboolean, needsOffset, jlong model) { return hornbeam_needs_offset(model_at(model)); }

NATIVE(jint, findColumn, jlong model, jbyteArray name) {
  size_t column = HORNBEAM_NO_COLUMN;
  with_bytes(java, name, [&](const char* text, size_t length) {
    column = hornbeam_find_column(model_at(model), text, length);
    return HORNBEAM_OK;
  });
  return static_cast<jint>(column);
}

NATIVE(jbyteArray, columnName, jlong model, jint column) {
  return bytes_of(java, hornbeam_column_name(model_at(model), column));
}
NATIVE(jbyteArray, classLabel, jlong model, jint index) {
  return bytes_of(java, hornbeam_class_label(model_at(model), index));
}
NATIVE(jbyteArray, metadataKey, jlong model, jint index) {
  return bytes_of(java, hornbeam_metadata_key(model_at(model), index));
}
NATIVE(jbyteArray, metadataValue, jlong model, jint index) {
  const char* key = hornbeam_metadata_key(model_at(model), index);
  return bytes_of(java, hornbeam_metadata(model_at(model), key));
}
NATIVE(jbyteArray, offsetColumn, jlong model) {
  return bytes_of(java, hornbeam_offset_column(model_at(model)));
}

NATIVE(jlong, newRow, jlong model) {
  hornbeam_row* row;
  check(java, owner, hornbeam_row_new(model_at(model), &row));
  return reinterpret_cast<jlong>(row);
}

NATIVE(void, freeRow, jlong row) { hornbeam_row_free(row_at(row)); }
NATIVE(void, setMissing, jlong row, jint column) {
  check(java, owner, hornbeam_row_set_missing(row_at(row), column));
}
NATIVE(void, setText, jlong row, jint column, jbyteArray utf8) {
  check(java, owner, with_bytes(java, utf8, [&](const char* text, size_t length) {
          return hornbeam_row_set_text(row_at(row), column, text, length);
        }));
}
NATIVE(void, setNumber, jlong row, jint column, jdouble number) {
  check(java, owner, hornbeam_row_set_number(row_at(row), column, number));
}
NATIVE(void, setInteger, jlong row, jint column, jlong integer) {
  check(java, owner, hornbeam_row_set_integer(row_at(row), column, integer));
}
NATIVE(void, setBoolean, jlong row, jint column, jboolean truth) {
  check(java, owner, hornbeam_row_set_boolean(row_at(row), column, truth));
}
NATIVE(void, setTime, jlong row, jint column, jlong since_1970, jint unit) {
  check(java, owner, hornbeam_row_set_time(row_at(row), column, since_1970, unit));
}

NATIVE(jlong, newBatch, jlong model) {
  hornbeam_batch* batch;
  check(java, owner, hornbeam_batch_new(model_at(model), &batch));
  return reinterpret_cast<jlong>(batch);
}

NATIVE(void, freeBatch, jlong batch) { hornbeam_batch_free(batch_at(batch)); }
NATIVE(void, add, jlong batch, jlong row, jdoubleArray offsets) {
  check(java, owner, with_doubles(java, offsets, JNI_ABORT, [&](double* given, size_t count) {
          return hornbeam_batch_add(batch_at(batch), row_at(row), given, count);
        }));
  hornbeam_row_clear(row_at(row));
}
NATIVE(jbyteArray, warning, jlong batch) {
  return bytes_of(java, hornbeam_batch_warning(batch_at(batch)));
}
NATIVE(void, score, jlong batch, jdoubleArray out) {
  check(java, owner, with_doubles(java, out, kWriteBack, [&](double* predictions, size_t) {
          return hornbeam_batch_score(batch_at(batch), HORNBEAM_PREDICTIONS, predictions);
        }));
}
NATIVE(void, classify, jlong batch, jintArray out) {
  check(java, owner,
        with_items(java, out, &JNIEnv::GetIntArrayElements, &JNIEnv::ReleaseIntArrayElements,
                   kWriteBack, [&](jint* classes, size_t) {
                     return hornbeam_batch_classify(batch_at(batch), classes);
                   }));
}
NATIVE(void, explain, jlong batch, jdoubleArray out) {
  check(java, owner, with_doubles(java, out, kWriteBack, [&](double* values, size_t) {
          return hornbeam_batch_explain(batch_at(batch), values, nullptr);
        }));
}
